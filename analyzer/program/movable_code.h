// What a linker needs to give a program's live code new addresses, while its data keeps the old ones.
#pragma once

#include <vector>

#include "analyzer/program/mark.h"

namespace tare {

// Code that moves as one. It is a function, or several that have to keep their distances.
struct CodeBlock {
  static constexpr uint32_t page_size = 4096;

  uint64_t start;
  uint64_t end;
  uint32_t alignment;  // its address stays the same modulo this
  bool may_hold_data;

  uint64_t size() const { return end - start; }
};

// Each entry is the 32-bit distance from the table's start to a case.
using JumpTable = AddressRange;

struct MovableCode {
  AddressRange range;  // of all the sections of code
  AddressRange text;   // what lies before or after this stays first or last
  std::vector<CodeBlock> blocks;
  std::vector<Reference> references;  // of the instructions that have to be rewritten, in order
  std::vector<JumpTable> jump_tables;
  AddressRange dead_data;  // constants so large that their pages are worth leaving out of the file; or empty
};

// `liveness` is what Goal::rewrite leaves after the cuts. Throws Error with the reason if anything is not
// understood well enough to move the code.
MovableCode find_movable_code(const Program& program, const Liveness& liveness, std::span<const Cut> cuts);

// The part of that which reads the constants. `runs_on` says for each object whether the next belongs to the
// same function.
std::vector<JumpTable> find_jump_tables(const Program& program, const Liveness& liveness, AddressRange code,
                                        const std::vector<bool>& runs_on);

}  // namespace tare
