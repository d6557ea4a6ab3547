#include "analyzer/cpu/arm/operands.h"

#include <string_view>

#include "analyzer/cpu/arm/arm.h"
#include "analyzer/cpu/bit_patterns.h"

namespace tare {
namespace {

// A 4-byte float register is one half of an 8-byte one.
struct Register {
  Slot slot;
  unsigned width;
  unsigned lowest_bit = 0;
};

Register register_of(unsigned name) {
  const auto vector = [](unsigned number) { return static_cast<Slot>(slots::first_vector + number); };
  if (name >= ARM_REG_R0 && name <= ARM_REG_R12) return {static_cast<Slot>(name - ARM_REG_R0), 4};
  if (name >= ARM_REG_S0 && name <= ARM_REG_S31)
    return {vector((name - ARM_REG_S0) / 2), 4, (name - ARM_REG_S0) % 2 * 32};
  if (name >= ARM_REG_D0 && name <= ARM_REG_D31) return {vector(name - ARM_REG_D0), 8};
  if (name >= ARM_REG_Q0 && name <= ARM_REG_Q15) return {vector(2 * (name - ARM_REG_Q0)), 16};
  switch (name) {
    case ARM_REG_SP: return {arm::stack_pointer, 4};
    case ARM_REG_LR: return {arm::link_register, 4};
    case ARM_REG_PC: return {arm::program_counter, 4};
    default: return {slots::unknown, 4};
  }
}

}  // namespace

// Android passes floats in the general registers.
CallingConvention arm_convention() {
  CallingConvention convention{
      {0, 1, 2, 3}, 0, 1, arm::stack_pointer, arm::link_register, {}, {4, 5, 6, 7, 8, 9, 10, 11}, {}, 0};
  for (Slot number = 8; number < 16; ++number) convention.preserved.push_back(slots::first_vector + number);
  return convention;
}

ArmOperands::ArmOperands(const cs_insn& instruction, bool is_thumb, StepWriter& out)
    : instruction_(instruction), detail_(instruction.detail->arm), is_thumb_(is_thumb), out_(out) {
  constexpr Pattern with_immediate{0x0e000000, 0x02000000};
  const unsigned operands = detail_.op_count;
  has_rotation_ = !is_thumb && with_immediate.matches(word()) && operands >= 3 &&
                  (*this)[operands - 1].type == ARM_OP_IMM && (*this)[operands - 2].type == ARM_OP_IMM;
}

// Capstone 4 says so of `adc` and others that only read them.
bool ArmOperands::sets_flags() const {
  std::string_view name = instruction_.mnemonic;
  name = name.substr(0, name.find('.'));
  if (detail_.cc != ARM_CC_AL && name.size() > 2) name.remove_suffix(2);
  return name.ends_with('s');
}

bool ArmOperands::writes_back_list() const {
  return std::string_view(instruction_.op_str).find('!') != std::string_view::npos;
}

uint32_t ArmOperands::word() const {
  const auto word = load<uint32_t>(instruction_.bytes, 0);
  return is_thumb_ ? std::rotl(word, 16) : word;
}

uint32_t ArmOperands::program_counter(bool is_aligned) const {
  return (instruction_.address + (is_thumb_ ? 4 : 8)) & (is_aligned ? ~3U : ~0U);
}

unsigned ArmOperands::width(unsigned index) const {
  return (*this)[index].type == ARM_OP_REG ? register_of((*this)[index].reg).width : 4;
}

Slot ArmOperands::slot(unsigned index) const {
  return index < count() && (*this)[index].type == ARM_OP_REG ? register_of((*this)[index].reg).slot
                                                              : slots::unknown;
}

bool ArmOperands::is_vector(unsigned index) const {
  return slot(index) >= slots::first_vector && slot(index) < slots::is_equal;
}

Slot ArmOperands::shifted(Slot value, const cs_arm_op& operand) const {
  if (operand.shift.type == ARM_SFT_INVALID) return value;
  const bool is_by_register = operand.shift.type >= ARM_SFT_ASR_REG;
  const Slot amount =
      is_by_register ? register_of(operand.shift.value).slot : out_.constant(operand.shift.value);
  switch (operand.shift.type - (is_by_register ? ARM_SFT_ASR_REG - ARM_SFT_ASR : 0)) {
    case ARM_SFT_LSL: return shift_arm(Operation::shift_left, value, amount, out_);
    case ARM_SFT_LSR: return shift_arm(Operation::shift_right, value, amount, out_);
    case ARM_SFT_ASR: return shift_arm(Operation::shift_right_signed, value, amount, out_);
    case ARM_SFT_ROR: return shift_arm(Operation::rotate_right, value, amount, out_);
    default: return slots::unknown;
  }
}

Slot ArmOperands::read(unsigned index, unsigned half) const {
  const cs_arm_op& operand = (*this)[index];
  if (index < count() && operand.type == ARM_OP_IMM) {
    return out_.constant(
        std::rotr(static_cast<uint32_t>(operand.imm), has_rotation_ ? (*this)[index + 1].imm : 0));
  }
  if (slot(index) == slots::unknown) return slots::unknown;
  if (slot(index) == arm::program_counter) return out_.nearby(program_counter(false));
  const Register source = register_of(operand.reg);
  if (source.width > 4) return out_.copy(source.slot + half);
  return shifted(source.lowest_bit == 0 ? out_.copy(source.slot, 4) : out_.extract_bits(source.slot, 32, 32),
                 operand);
}

void ArmOperands::write(unsigned index, Slot value, unsigned half, bool returns) const {
  if (slot(index) == slots::unknown) return;
  const Register target = register_of((*this)[index].reg);
  if (target.slot == arm::program_counter) {
    out_.perform(returns ? Operation::call_return : Operation::jump, 4, out_.copy(value, 4));
  } else if (target.width == 4 && is_vector(index)) {
    out_.assign(target.slot, out_.insert_bits(target.slot, value, target.lowest_bit, 32));
  } else if (8 * half < target.width) {
    out_.assign(target.slot + half, value, std::min(target.width, 8U));
  }
}

Slot ArmOperands::address(unsigned index, unsigned size) const {
  const cs_arm_op& operand = (*this)[index];
  if (index >= count() || operand.type != ARM_OP_MEM) return slots::unknown;
  const Slot base = register_of(operand.mem.base).slot;
  const bool has_index = operand.mem.index != ARM_REG_INVALID;
  const auto moved = [&](Slot from, Slot amount, bool is_down) {
    return out_.apply(is_down ? Operation::subtract : Operation::add, 4, from, amount);
  };
  // Capstone gives the alignment of a list of vectors as its displacement.
  const int displacement = size == 0 ? operand.mem.disp : 0;
  const Slot start = base == arm::program_counter ? out_.nearby(program_counter(!has_index)) : base;
  const Slot result =
      has_index ? moved(start, shifted(register_of(operand.mem.index).slot, operand), operand.subtracted)
                : moved(start, out_.constant(displacement), operand.subtracted && displacement > 0);
  if (index + 1 < count()) {
    const cs_arm_op& amount = (*this)[index + 1];
    out_.assign(base, moved(base, read(index + 1),
                            amount.subtracted && (amount.type != ARM_OP_IMM || amount.imm > 0)));
  } else if (std::string_view(instruction_.op_str).ends_with('!')) {
    out_.assign(base, moved(result, out_.constant(size), false));
  }
  return result;
}

Slot ArmOperands::condition() const {
  return out_.test(arm_condition(detail_.cc - ARM_CC_EQ));
}

Slot shift_arm(Operation operation, Slot value, Slot amount, StepWriter& out) {
  if (operation == Operation::rotate_right) return out.apply(operation, 4, value, amount);
  // An amount counts up to 255 here, where a step's wraps at 64.
  const Slot is_small = out.apply(Operation::equals, 1, out.extract_bits(amount, 6, 2));
  const Slot wide =
      operation == Operation::shift_right_signed ? out.apply(Operation::sign_extend, 4, value) : value;
  return out.copy(out.apply(operation, 8, wide, out.select(is_small, amount, out.constant(63))), 4);
}

}  // namespace tare
