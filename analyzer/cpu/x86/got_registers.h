#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/cpu/target.h"

namespace tare {

// The parts of an x86 instruction that the scanner has stepped over.
struct X86Instruction {
  static constexpr int none = -1;

  uint64_t offset = 0;  // in its range
  uint64_t end = 0;
  unsigned opcode = 0;  // 0x100 more after an escape byte
  int register_operand = none;
  int other_register = none;  // the second operand, if that is no memory
  int base = none;
  int index = none;
  int32_t displacement = 0;
  uint64_t displacement_offset = 0;
  bool has_long_displacement = false;
};

// 32-bit x86 code reaches data at a distance from the global offset table (GOT), whose address each function
// works out and keeps in some register, or spills. This follows which registers hold it, so that a field of a
// large struct is not taken for a variable.
class GotRegisters {
 public:
  explicit GotRegisters(const CodeRange& code);

  // Takes each instruction in turn, and gives the address that it mentions, if any.
  std::optional<uint64_t> step(const X86Instruction& instruction);
  void note_jump(uint64_t target);

 private:
  bool holds(int reg) const { return reg >= 0 && (held_ >> reg) % 2 != 0; }
  void set(int reg, bool holds_got);
  bool is_stack_slot(const X86Instruction& instruction) const;
  bool is_spill_slot(const X86Instruction& instruction) const;
  bool adds_up_to_table(const X86Instruction& instruction, std::optional<uint32_t> program_counter);
  void follow_writes(const X86Instruction& instruction);

  const CodeRange& code_;
  uint8_t held_;                   // a bit for each register
  std::vector<uint8_t> arrivals_;  // per offset: those that a forward jump brings
  std::vector<std::pair<int, int32_t>> spills_;
  bool has_frame_pointer_ = false;
  uint32_t table_;  // its address
  // Where the last instruction, a call, returns to. With a `pop` after it, that call was made to learn this.
  std::optional<uint32_t> return_address_;
  bool is_popped_ = false;
};

}  // namespace tare
