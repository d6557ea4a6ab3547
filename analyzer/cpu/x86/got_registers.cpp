#include "analyzer/cpu/x86/got_registers.h"

#include <algorithm>

#include "analyzer/cpu/x86/opcodes.h"

namespace tare {
namespace {

constexpr int ebx = 3, esp = 4, ebp = 5;
constexpr uint8_t callee_saved = 0b11101000;

constexpr int add_form = 0, compare_form = 7;  // of the forms with an immediate

// No struct or stack frame is this large.
constexpr int32_t surely_from_got = 1 << 17;

}  // namespace

// A PLT stub, which is in no function, is called with the address in ebx.
GotRegisters::GotRegisters(const CodeRange& code)
    : code_(code), held_(code.is_one_function ? 0 : 1 << ebx), table_(code.offset_table) {}

void GotRegisters::set(int reg, bool holds_got) {
  if (reg >= 0) held_ = (held_ & ~(1 << reg)) | (holds_got ? 1 << reg : 0);
}

void GotRegisters::note_jump(uint64_t target) {
  const uint64_t offset = target - code_.address;
  if (held_ == 0 || offset >= code_.bytes.size()) return;
  arrivals_.resize(code_.bytes.size());
  arrivals_[offset] |= held_;
}

bool GotRegisters::is_stack_slot(const X86Instruction& instruction) const {
  return instruction.base == esp || (instruction.base == ebp && has_frame_pointer_);
}

// Pushed arguments move the stack pointer, and so the offset of a slot.
bool GotRegisters::is_spill_slot(const X86Instruction& instruction) const {
  const int64_t slack = instruction.base == esp && instruction.register_operand == ebx ? 64 : 0;
  return std::ranges::any_of(spills_, [&](const auto& spill) {
    return spill.first == instruction.base &&
           std::abs(int64_t{spill.second} - instruction.displacement) <= slack;
  });
}

// A library with no PLT does not state the table's address, which the code then shows.
bool GotRegisters::adds_up_to_table(const X86Instruction& instruction,
                                    std::optional<uint32_t> program_counter) {
  if (!program_counter || instruction.end > code_.bytes.size() || instruction.end < 4) return false;
  const uint32_t sum = *program_counter + load<uint32_t>(code_.bytes, instruction.end - 4);
  if (code_.offset_table == 0 && is_popped_) table_ = sum;
  return sum == table_;
}

void GotRegisters::follow_writes(const X86Instruction& instruction) {
  const unsigned opcode = instruction.opcode;
  const int reg = instruction.register_operand;
  const int other = instruction.other_register;
  // The eight basic operations, apart from cmp: bit 1 says which operand they write.
  const bool is_arithmetic = opcode < 0x38 && opcode % 8 < 4 && opcode % 2 == 1;
  const bool is_widening_or_choice = (opcode & ~9U) == 0x1b6 || opcode / 16 == 0x14 || opcode == 0x1af;
  const std::optional<uint32_t> program_counter = return_address_;
  if (opcode == opcodes::call) {
    return_address_ = code_.address + instruction.end;
    is_popped_ = false;
  } else if (opcode / 8 == opcodes::first_pop / 8) {
    is_popped_ = return_address_ == code_.address + instruction.offset &&
                 load<uint32_t>(code_.bytes, instruction.offset - 4) == 0;
  } else if (!is_popped_ || opcode == opcodes::with_long_immediate || opcode == opcodes::add_to_accumulator) {
    return_address_.reset();
  }

  if (opcode == opcodes::add_to_accumulator) {
    set(0, adds_up_to_table(instruction, program_counter));
  } else if (opcode == opcodes::with_long_immediate || opcode == opcodes::with_short_immediate) {
    if (reg != compare_form)
      set(other, opcode == opcodes::with_long_immediate && reg == add_form &&
                     adds_up_to_table(instruction, program_counter));
  } else if (opcode == opcodes::store) {
    has_frame_pointer_ |= other == ebp && reg == esp;
    if (holds(reg) && is_stack_slot(instruction) && spills_.size() < 16)
      spills_.emplace_back(instruction.base, instruction.displacement);
    set(other, holds(reg));
  } else if (opcode == opcodes::load_register) {
    set(reg, holds(other) || is_spill_slot(instruction));
  } else if (opcode == opcodes::load_address || is_widening_or_choice) {
    set(reg, false);
  } else if (is_arithmetic) {
    set(opcode % 4 == 3 ? reg : other, false);
  } else if (opcode / 8 == opcodes::first_move_immediate / 8) {
    set(static_cast<int>(opcode % 8), false);
  } else if (opcode == opcodes::call) {
    held_ &= callee_saved;
  }
}

std::optional<uint64_t> GotRegisters::step(const X86Instruction& instruction) {
  if (!arrivals_.empty()) held_ |= arrivals_[instruction.offset];
  const bool is_far = std::abs(int64_t{instruction.displacement}) >= surely_from_got &&
                      instruction.base != X86Instruction::none;
  const bool is_from_got =
      instruction.has_long_displacement && (holds(instruction.base) || holds(instruction.index) || is_far);
  follow_writes(instruction);
  return is_from_got ? std::optional(static_cast<uint32_t>(table_ + instruction.displacement)) : std::nullopt;
}

}  // namespace tare
