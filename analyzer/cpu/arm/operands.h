#pragma once

#include <capstone/capstone.h>

#include "analyzer/cpu/steps.h"

namespace tare {

namespace arm {
constexpr Slot stack_pointer = 13;
constexpr Slot link_register = 14;
constexpr Slot program_counter = 15;
}  // namespace arm

// Reads and writes the operands of one 32-bit ARM or Thumb instruction, by their position.
class ArmOperands {
 public:
  ArmOperands(const cs_insn& instruction, bool is_thumb, StepWriter& out);

  unsigned id() const { return instruction_.id; }
  unsigned count() const { return detail_.op_count - (has_rotation_ ? 1 : 0); }
  const cs_arm_op& operator[](unsigned index) const { return detail_.operands[index]; }
  const cs_arm& detail() const { return detail_; }
  bool is_thumb() const { return is_thumb_; }
  bool sets_flags() const;
  bool writes_back_list() const;
  uint32_t word() const;  // a 32-bit instruction, with the bits numbered as the manual does

  // What reading the program counter gives: it runs ahead, and for a literal it is rounded down.
  uint32_t program_counter(bool is_aligned) const;

  unsigned width(unsigned index) const;  // of a register, in bytes
  bool is_vector(unsigned index) const;
  Slot slot(unsigned index) const;

  // A register or an immediate, with its shift applied. `half` is for a 16-byte register.
  Slot read(unsigned index, unsigned half = 0) const;
  // A write to the program counter is a jump, or a return if `returns`.
  void write(unsigned index, Slot value, unsigned half = 0, bool returns = false) const;

  // The address of the memory operand. Also moves the base register, if the instruction says to; by `size`,
  // which only a list of vectors has, if it names no amount.
  Slot address(unsigned index, unsigned size = 0) const;

  Slot condition() const;

 private:
  Slot shifted(Slot value, const cs_arm_op& operand) const;

  const cs_insn& instruction_;
  const cs_arm& detail_;
  bool is_thumb_;
  bool has_rotation_;  // of its immediate, which Capstone may give as one more operand
  StepWriter& out_;
};

Slot shift_arm(Operation operation, Slot value, Slot amount, StepWriter& out);

// Lifts a NEON or floating-point instruction; false if it is not one that is known.
bool lift_arm_vector(const ArmOperands& operands, StepWriter& out);

}  // namespace tare
