#pragma once

#include <capstone/capstone.h>

#include "analyzer/cpu/steps.h"

namespace tare {

// The slots of the registers that instructions use without naming them.
namespace x86 {
constexpr Slot accumulator = 0;
constexpr Slot counter = 1;
constexpr Slot data = 2;
constexpr Slot stack_pointer = 4;
constexpr Slot frame_pointer = 5;
constexpr Slot source = 6;
constexpr Slot destination = 7;
}  // namespace x86

// Reads and writes the operands of one x86 instruction, by their position; the destination is first.
class X86Operands {
 public:
  X86Operands(const cs_insn& instruction, unsigned word_size, StepWriter& out)
      : instruction_(instruction), detail_(instruction.detail->x86), word_(word_size), out_(out) {}

  unsigned id() const { return instruction_.id; }
  unsigned count() const { return detail_.op_count; }
  const cs_x86_op& operator[](unsigned index) const { return detail_.operands[index]; }
  const cs_insn& instruction() const { return instruction_; }

  unsigned width(unsigned index) const { return (*this)[index].size; }
  bool is_memory(unsigned index) const { return (*this)[index].type == X86_OP_MEM; }
  bool is_vector(unsigned index) const;
  bool are_same_register(unsigned first, unsigned second) const;

  // `part` counts 8-byte parts of a vector. Reading past the width of memory gives zeros.
  Slot read(unsigned index, unsigned part = 0) const;
  void write(unsigned index, Slot value, unsigned part = 0) const;
  // Writes a general register as the CPU does: 4 bytes clear the rest, 1 or 2 leave it.
  void write_register(Slot target, unsigned size, Slot value) const;

  Slot address(unsigned index) const;

 private:
  const cs_insn& instruction_;
  const cs_x86& detail_;
  unsigned word_;
  StepWriter& out_;
};

// Lifts an SSE or AVX instruction; false if it is not one that is known.
bool lift_x86_vector(const X86Operands& operands, StepWriter& out);

}  // namespace tare
