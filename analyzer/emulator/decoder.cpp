// Capstone takes a microsecond for an instruction, most of it to print a text that nobody reads. Registering
// functions are thousands of near copies, so each thread remembers the steps of the bytes that it has seen,
// with the addresses in them counted from the instruction's own. Direct calls, whose bytes differ at each
// site, are read without Capstone.
#include "analyzer/emulator/decoder.h"

#include <capstone/capstone.h>
#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <mutex>

#include "analyzer/emulator/simplify.h"
#include "analyzer/emulator/value.h"
#include "analyzer/support/error.h"
#include "analyzer/support/per_thread.h"

namespace tare {
namespace {

csh open_capstone(int architecture, int mode) {
  // Capstone 4 fills shared tables when it is first opened and first decodes, with no lock of its own.
  static std::mutex first_use;
  const std::lock_guard lock(first_use);
  csh capstone = 0;
  const cs_err status = cs_open(static_cast<cs_arch>(architecture), static_cast<cs_mode>(mode), &capstone);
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

// What an instruction's steps depend on, besides its bytes. Where there is Thumb, the low bits of the address
// tell the instruction set, and how the program counter is rounded.
uint64_t setting_of(Cpu cpu, const Target& target, uint64_t address) {
  return static_cast<uint64_t>(cpu) << 8 | (target.capstone_thumb_mode ? address % 4 : 0) << 16;
}

class KnownInstructions {
 public:
  // No instruction starts with the bytes of another, so the first length that is known is the true one.
  std::optional<Decoder::Instruction> recall(uint64_t setting, Bytes code, uint64_t address,
                                             std::vector<Step>& steps) const {
    if (code.size() < sizeof(Key)) return std::nullopt;
    for (unsigned sizes = sizes_by_start_[start_of(code)]; sizes != 0; sizes &= sizes - 1) {
      const unsigned size = std::countr_zero(sizes);
      const auto found = entries_.find(key_of(setting, code, size));
      if (found == entries_.end()) continue;
      for (Step step : std::span(steps_).subspan(found->second.first_step, found->second.step_count)) {
        step.immediate += base_of(step.anchor, address);
        steps.push_back(step);
      }
      return found->second.instruction;
    }
    return std::nullopt;
  }

  void remember(uint64_t setting, Bytes code, uint64_t address, Decoder::Instruction instruction,
                std::span<const Step> steps) {
    if (instruction.size > longest_key || code.size() < sizeof(Key)) return;
    if (entries_.size() == most_entries) *this = {};
    sizes_by_start_[start_of(code)] |= 1U << instruction.size;
    entries_[key_of(setting, code, instruction.size)] = {instruction, static_cast<uint32_t>(steps_.size()),
                                                         static_cast<uint32_t>(steps.size())};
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

  static Key key_of(uint64_t setting, Bytes code, unsigned size) {
    const auto part = [&](unsigned at) {
      return Value::of(load<uint64_t>(code, at)).narrowed(size - std::min(size, at)).bits;
    };
    // DenseMap hashes only the low half of a number, so the high one is mixed into that.
    const auto mixed = [](uint64_t number) { return number ^ number >> 32; };
    return {mixed(part(0)), mixed(part(8) | (size | setting) << 32)};
  }

  std::vector<uint16_t> sizes_by_start_ = std::vector<uint16_t>(1 << 16);  // a bit for each known size
  llvm::DenseMap<Key, Entry> entries_;
  std::vector<Step> steps_;
};

}  // namespace

Decoder::Decoder(Cpu cpu)
    : cpu_(cpu),
      target_(target_of(cpu)),
      capstone_(open_capstone(target_.capstone_architecture, target_.capstone_mode)) {
  if (target_.capstone_thumb_mode)
    thumb_capstone_ = open_capstone(target_.capstone_architecture, *target_.capstone_thumb_mode);
  instruction_ = allocated(cs_malloc(capstone_));
}

Decoder::~Decoder() {
  cs_free(instruction_, 1);
  cs_close(&capstone_);
  if (thumb_capstone_ != 0) cs_close(&thumb_capstone_);
}

Decoder::Instruction Decoder::lift(Bytes code, uint64_t address) {
  const bool is_thumb = target_.capstone_thumb_mode && address % 2 != 0;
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
  if (const unsigned count = target_.lift(*instruction_, is_thumb, out)) governed_ = count;
  const Instruction instruction{instruction_->size, static_cast<unsigned>(lifted_.size()),
                                std::ranges::count(lifted_, Operation::skip_if, &Step::operation) != 0};
  if (!instruction.is_conditional) {
    fold_operands(lifted_, target_.pointer_size);
    drop_unread_results(lifted_);
  }
  return instruction;
}

Decoder::Instruction Decoder::decode(Bytes code, uint64_t address, std::vector<Step>& steps) {
  KnownInstructions& known = per_thread([] { return KnownInstructions(); });
  const uint64_t setting = setting_of(cpu_, target_, address);
  const bool stands_alone = governed_ == 0;
  if (stands_alone) {
    if (const auto call = code.size() >= 5 ? target_.read_direct_call(code, address) : std::nullopt) {
      steps.push_back({.operation = Operation::call, .a = slots::immediate, .immediate = call->target});
      return {call->size, 2};
    }
    if (const auto instruction = known.recall(setting, code, address, steps)) return *instruction;
  }
  const Instruction instruction = lift(code, address);
  if (stands_alone && governed_ == 0 && instruction.size != 0)
    known.remember(setting, code, address, instruction, lifted_);
  steps.insert(steps.end(), lifted_.begin(), lifted_.end());
  return instruction;
}

// Capstone would hand what is left of an `it` to whatever it decodes next.
void Decoder::end_run() {
  constexpr uint8_t thumb_nop[] = {0x00, 0xbf};
  while (governed_ != 0) lift(thumb_nop, 1);
}

}  // namespace tare
