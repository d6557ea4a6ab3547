// Capstone takes a microsecond for an instruction, most of it to print a text that nobody reads. Registering
// functions are thousands of near copies, so each thread remembers the steps of the bytes that it has seen,
// with the addresses in them counted from the instruction's own. Direct calls, whose bytes differ at each
// site, are read without Capstone.
#include "analyzer/emulator/decoder.h"

#include <capstone/capstone.h>
#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <mutex>

#include "analyzer/cpu/arm/patterns.h"
#include "analyzer/cpu/arm64/patterns.h"
#include "analyzer/emulator/simplify.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

csh open_capstone(cs_arch architecture, cs_mode mode) {
  // Capstone 4 fills shared tables when it is first opened and first decodes, with no lock of its own.
  static std::mutex first_use;
  const std::lock_guard lock(first_use);
  csh capstone = 0;
  const cs_err status = cs_open(architecture, mode, &capstone);
  if (status == CS_ERR_MEM) throw std::bad_alloc();
  if (status != CS_ERR_OK) throw Error("Capstone was built without support for this CPU");
  cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
  const uint8_t any_instruction[] = {0x20, 0x00, 0x80, 0xd2};
  cs_insn* decoded = nullptr;
  const size_t count = cs_disasm(capstone, any_instruction, sizeof any_instruction, 0, 1, &decoded);
  cs_free(decoded, count);
  return capstone;
}

uint64_t base_of(Anchor anchor, uint64_t address) {
  return anchor == Anchor::none ? 0 : anchor == Anchor::page ? address & ~uint64_t{0xfff} : address;
}

struct DirectCall {
  unsigned size;
  uint64_t target;
};

std::optional<DirectCall> read_direct_call(Cpu cpu, Bytes code, uint64_t address) {
  constexpr uint8_t x86_call = 0xe8;
  if (code.size() < 5) return std::nullopt;
  const auto word = load<uint32_t>(code, 0);
  if (cpu == Cpu::arm64) {
    if (arm64::branch_with_link.matches(word)) return {{4, address + signed_field(word, 0, 26) * 4}};
  } else if (cpu == Cpu::arm) {
    const uint32_t halves = std::rotl(word, 16);
    const uint64_t distance = 4 + wide::branch_distance(halves);
    if (address % 2 != 0 && wide::call.matches(halves)) return {{4, address + distance}};
    if (address % 2 != 0 && wide::call_to_arm.matches(halves)) return {{4, address / 4 * 4 + distance}};
  } else if (code[0] == x86_call && load<int32_t>(code, 1) != 0) {  // 0 only fetches the address
    return {{5, address + 5 + load<int32_t>(code, 1)}};
  }
  return std::nullopt;
}

class KnownInstructions {
 public:
  // No instruction starts with the bytes of another, so the first length that is known is the true one.
  std::optional<Decoder::Instruction> recall(Cpu cpu, Bytes code, uint64_t address,
                                             std::vector<Step>& steps) const {
    if (code.size() < sizeof(Key)) return std::nullopt;
    for (unsigned sizes = sizes_by_start_[start_of(code)]; sizes != 0; sizes &= sizes - 1) {
      const unsigned size = std::countr_zero(sizes);
      const auto found = entries_.find(key_of(cpu, code, size, address));
      if (found == entries_.end()) continue;
      for (Step step : std::span(steps_).subspan(found->second.first_step, found->second.step_count)) {
        step.immediate += base_of(step.anchor, address);
        steps.push_back(step);
      }
      return found->second.instruction;
    }
    return std::nullopt;
  }

  void remember(Cpu cpu, Bytes code, uint64_t address, Decoder::Instruction instruction,
                std::span<const Step> steps) {
    if (instruction.size > longest_key || code.size() < sizeof(Key)) return;
    if (entries_.size() == most_entries) *this = {};
    sizes_by_start_[start_of(code)] |= 1U << instruction.size;
    entries_[key_of(cpu, code, instruction.size, address)] = {
        instruction, static_cast<uint32_t>(steps_.size()), static_cast<uint32_t>(steps.size())};
    for (Step step : steps) {
      step.immediate -= base_of(step.anchor, address);
      steps_.push_back(step);
    }
  }

 private:
  using Key = std::pair<uint64_t, uint64_t>;
  struct Entry {
    Decoder::Instruction instruction;
    uint32_t first_step;
    uint32_t step_count;
  };

  static constexpr size_t longest_key = 12;
  static constexpr size_t most_entries = 90'000;

  static uint16_t start_of(Bytes code) { return load<uint16_t>(code, 0); }

  // ARM's low address bits tell the instruction set, and how the program counter is rounded.
  static Key key_of(Cpu cpu, Bytes code, unsigned size, uint64_t address) {
    const auto part = [&](unsigned at) {
      return Value::of(load<uint64_t>(code, at)).narrowed(size - std::min(size, at)).bits;
    };
    const uint64_t setting =
        size | static_cast<uint64_t>(cpu) << 8 | (cpu == Cpu::arm ? address % 4 : 0) << 16;
    // DenseMap hashes only the low half of a number, so the high one is mixed into that.
    const auto mixed = [](uint64_t number) { return number ^ number >> 32; };
    return {mixed(part(0)), mixed(part(8) | setting << 32)};
  }

  std::vector<uint16_t> sizes_by_start_ = std::vector<uint16_t>(1 << 16);  // a bit for each known size
  llvm::DenseMap<Key, Entry> entries_;
  std::vector<Step> steps_;
};

}  // namespace

Decoder::Decoder(Cpu cpu) : cpu_(cpu) {
  if (cpu == Cpu::arm64) {
    capstone_ = open_capstone(CS_ARCH_ARM64, CS_MODE_ARM);
  } else if (cpu == Cpu::arm) {
    capstone_ = open_capstone(CS_ARCH_ARM, CS_MODE_ARM);
    thumb_capstone_ = open_capstone(CS_ARCH_ARM, CS_MODE_THUMB);
  } else {
    capstone_ = open_capstone(CS_ARCH_X86, cpu == Cpu::x86 ? CS_MODE_32 : CS_MODE_64);
  }
  instruction_ = allocated(cs_malloc(capstone_));
}

Decoder::~Decoder() {
  cs_free(instruction_, 1);
  cs_close(&capstone_);
  if (thumb_capstone_ != 0) cs_close(&thumb_capstone_);
}

Decoder::Instruction Decoder::lift(Bytes code, uint64_t address) {
  const bool is_thumb = cpu_ == Cpu::arm && address % 2 != 0;
  const unsigned pointer_size = cpu_ == Cpu::arm || cpu_ == Cpu::x86 ? 4 : 8;
  const uint8_t* bytes = code.data();
  size_t size = code.size();
  address -= is_thumb ? 1 : 0;
  governed_ -= governed_ == 0 ? 0 : 1;
  lifted_.clear();
  StepWriter out(lifted_);
  if (size == 0 ||
      !cs_disasm_iter(is_thumb ? thumb_capstone_ : capstone_, &bytes, &size, &address, instruction_)) {
    out.perform(Operation::trap, 8, slots::zero);
    return {};
  }
  if (cpu_ == Cpu::arm64) {
    lift_arm64(*instruction_, out);
  } else if (cpu_ == Cpu::arm) {
    lift_arm(*instruction_, is_thumb, out);
    if (instruction_->id == ARM_INS_IT) governed_ = 4 - std::countr_zero(code[0] | 8U);
  } else {
    lift_x86(*instruction_, pointer_size, out);
  }
  const Instruction instruction{instruction_->size, static_cast<unsigned>(lifted_.size()),
                                std::ranges::count(lifted_, Operation::skip_if, &Step::operation) != 0};
  if (!instruction.is_conditional) {
    fold_operands(lifted_, pointer_size);
    drop_unread_results(lifted_);
  }
  return instruction;
}

Decoder::Instruction Decoder::decode(Bytes code, uint64_t address, std::vector<Step>& steps) {
  thread_local KnownInstructions known;
  const bool stands_alone = governed_ == 0;
  if (stands_alone) {
    if (const auto call = read_direct_call(cpu_, code, address)) {
      steps.push_back({.operation = Operation::call, .a = slots::immediate, .immediate = call->target});
      return {call->size, 2};
    }
    if (const auto instruction = known.recall(cpu_, code, address, steps)) return *instruction;
  }
  const Instruction instruction = lift(code, address);
  if (stands_alone && governed_ == 0 && instruction.size != 0)
    known.remember(cpu_, code, address, instruction, lifted_);
  steps.insert(steps.end(), lifted_.begin(), lifted_.end());
  return instruction;
}

// Capstone would hand what is left of an `it` to whatever it decodes next.
void Decoder::end_run() {
  constexpr uint8_t thumb_nop[] = {0x00, 0xbf};
  while (governed_ != 0) lift(thumb_nop, 1);
}

}  // namespace tare
