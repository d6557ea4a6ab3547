#pragma once

#include <capstone/capstone.h>

#include "analyzer/cpu/steps.h"

namespace tare {

namespace arm64 {
constexpr Slot frame_pointer = 29;
constexpr Slot link_register = 30;
constexpr Slot stack_pointer = 31;
}  // namespace arm64

// Reads and writes the operands of one arm64 instruction, by their position.
class Arm64Operands {
 public:
  Arm64Operands(const cs_insn& instruction, StepWriter& out)
      : instruction_(instruction), detail_(instruction.detail->arm64), out_(out) {}

  unsigned id() const { return instruction_.id; }
  unsigned count() const { return detail_.op_count; }
  const cs_arm64_op& operator[](unsigned index) const { return detail_.operands[index]; }
  const cs_arm64& detail() const { return detail_; }

  // Bits of the instruction itself, for what Capstone's versions report differently.
  uint32_t field(unsigned lowest, unsigned size) const;

  unsigned width(unsigned index) const;  // of a register, in bytes
  bool is_vector(unsigned index) const;
  Slot slot(unsigned index) const;  // of a register; a vector's high half is the next one

  // A register or an immediate, with its extension and shift applied.
  Slot read(unsigned index) const;
  // The same for an address, which an immediate gives from the instruction's own, or from its page.
  Slot place(unsigned index, Anchor anchor = Anchor::instruction) const;
  // Clears the rest of the register, as the CPU does.
  void write(unsigned index, Slot low, Slot high = slots::zero) const;

  // The address of the memory operand. Also moves the base register, if the instruction says to.
  Slot address(unsigned index) const;

  Slot condition() const;

 private:
  Slot adjusted(Slot value, const cs_arm64_op& operand, unsigned width) const;

  const cs_insn& instruction_;
  const cs_arm64& detail_;
  StepWriter& out_;
};

// Lifts a vector or floating-point instruction; false if it is not one that is known.
bool lift_arm64_vector(const Arm64Operands& operands, StepWriter& out);

}  // namespace tare
