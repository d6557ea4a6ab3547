#include "analyzer/cpu/arm64/operands.h"

#include "analyzer/cpu/arm64/arm64.h"
#include "analyzer/cpu/bit_patterns.h"

namespace tare {
namespace {

struct Register {
  Slot slot;
  unsigned width;
};

Register register_of(unsigned name) {
  struct VectorView {
    unsigned first;
    unsigned width;
  };
  constexpr VectorView views[] = {{ARM64_REG_B0, 1}, {ARM64_REG_H0, 2},  {ARM64_REG_S0, 4},
                                  {ARM64_REG_D0, 8}, {ARM64_REG_Q0, 16}, {ARM64_REG_V0, 16}};
  if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28) return {static_cast<Slot>(name - ARM64_REG_X0), 8};
  if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30) return {static_cast<Slot>(name - ARM64_REG_W0), 4};
  for (const VectorView& view : views) {
    if (name - view.first < 32)
      return {static_cast<Slot>(slots::first_vector + 2 * (name - view.first)), view.width};
  }
  switch (name) {
    case ARM64_REG_X29: return {arm64::frame_pointer, 8};
    case ARM64_REG_X30: return {arm64::link_register, 8};
    case ARM64_REG_SP: return {arm64::stack_pointer, 8};
    case ARM64_REG_XZR: return {slots::zero, 8};
    case ARM64_REG_WZR: return {slots::zero, 4};
    default: return {slots::unknown, 8};
  }
}

}  // namespace

CallingConvention arm64_convention() {
  CallingConvention convention{{0, 1, 2, 3, 4, 5, 6, 7}, 0, 1, arm64::stack_pointer, arm64::link_register, 8};
  convention.float_argument = convention.float_result = slots::first_vector;
  for (Slot slot = 19; slot <= arm64::frame_pointer; ++slot) convention.preserved.push_back(slot);
  for (Slot vector = 8; vector < 16; ++vector)
    convention.preserved.push_back(slots::first_vector + 2 * vector);
  return convention;
}

uint32_t Arm64Operands::field(unsigned lowest, unsigned size) const {
  return tare::field(load<uint32_t>(instruction_.bytes, 0), lowest, size);
}

unsigned Arm64Operands::width(unsigned index) const {
  return (*this)[index].type == ARM64_OP_REG ? register_of((*this)[index].reg).width : 8;
}

Slot Arm64Operands::slot(unsigned index) const {
  return (*this)[index].type == ARM64_OP_REG ? register_of((*this)[index].reg).slot : slots::unknown;
}

bool Arm64Operands::is_vector(unsigned index) const {
  return index < count() && slot(index) >= slots::first_vector && slot(index) < slots::is_equal;
}

Slot Arm64Operands::adjusted(Slot value, const cs_arm64_op& operand, unsigned width) const {
  if (operand.ext >= ARM64_EXT_SXTB) {
    value = out_.apply(Operation::sign_extend, 1U << (operand.ext - ARM64_EXT_SXTB), value);
  } else if (operand.ext >= ARM64_EXT_UXTB) {
    value = out_.copy(value, 1U << (operand.ext - ARM64_EXT_UXTB));
  }
  const auto shifted = [&](Operation shift) {
    return out_.apply_constant(shift, width, value, operand.shift.value);
  };
  switch (operand.shift.type) {
    case ARM64_SFT_LSL: return shifted(Operation::shift_left);
    case ARM64_SFT_LSR: return shifted(Operation::shift_right);
    case ARM64_SFT_ASR: return shifted(Operation::shift_right_signed);
    case ARM64_SFT_ROR: return shifted(Operation::rotate_right);
    default: return value;
  }
}

Slot Arm64Operands::read(unsigned index) const {
  const cs_arm64_op& operand = (*this)[index];
  if (index >= count()) return slots::unknown;
  if (operand.type == ARM64_OP_IMM) {
    const unsigned shift = operand.shift.type == ARM64_SFT_LSL ? operand.shift.value : 0;
    return out_.constant(static_cast<uint64_t>(operand.imm) << shift);
  }
  const Slot value = width(index) < 8 ? out_.copy(slot(index), width(index)) : slot(index);
  return adjusted(value, operand, width(0) == 4 ? 4 : 8);
}

Slot Arm64Operands::place(unsigned index, Anchor anchor) const {
  const bool is_immediate = index < count() && (*this)[index].type == ARM64_OP_IMM;
  return is_immediate ? out_.constant((*this)[index].imm, anchor) : read(index);
}

void Arm64Operands::write(unsigned index, Slot low, Slot high) const {
  if (slot(index) >= slots::is_equal) return;
  if (is_vector(index) && high != slots::zero) high = out_.copy(high);
  out_.assign(slot(index), low, std::min(width(index), 8U));
  if (is_vector(index)) out_.assign(slot(index) + 1, high);
}

Slot Arm64Operands::address(unsigned index) const {
  const cs_arm64_op& operand = (*this)[index];
  if (operand.type != ARM64_OP_MEM) return place(index);  // a literal's address
  const Slot base = register_of(operand.mem.base).slot;
  const Slot offset = operand.mem.index == ARM64_REG_INVALID
                          ? out_.constant(static_cast<int64_t>(operand.mem.disp))
                          : adjusted(register_of(operand.mem.index).slot, operand, 8);
  const Slot result = out_.apply(Operation::add, 8, base, offset);
  const bool is_post_indexed = index + 1 < count();
  if (is_post_indexed) {
    out_.assign(base, out_.apply(Operation::add, 8, base, read(index + 1)));
  } else if (detail_.writeback) {
    out_.assign(base, result);
  }
  return result;
}

Slot Arm64Operands::condition() const {
  return out_.test(arm_condition(detail_.cc - ARM64_CC_EQ));
}

}  // namespace tare
