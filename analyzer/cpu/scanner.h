// The scanners find every address that a stretch of code mentions, without a disassembler.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/support/bytes.h"

namespace tare {

struct Reference {
  enum class Kind : uint8_t { call, jump, address };

  Reference(uint64_t instruction, uint64_t target, Kind how) : from(instruction), kind(how), to(target) {}

  // A large library has tens of millions, so each is two words.
  uint64_t from : 56;
  Kind kind : 8;
  uint64_t to;

  bool operator==(const Reference&) const = default;
};

struct CodeRange {
  Bytes bytes;
  uint64_t address = 0;
  bool is_one_function = false;  // if so, jumps that stay inside it are left out

  uint64_t offset_table = 0;  // the GOT's address, from which 32-bit x86 counts

  bool wants_jump_to(uint64_t target) const { return !is_one_function || target - address >= bytes.size(); }
};

// Each appends to `references`, in the order of the instructions.
void scan_arm64(const CodeRange& code, std::vector<Reference>& references);
void scan_arm(const CodeRange& code, std::vector<Reference>& references);
void scan_x86_64(const CodeRange& code, std::vector<Reference>& references);
void scan_x86(const CodeRange& code, std::vector<Reference>& references);

// Whether the function that starts here is in the ARM instruction set rather than Thumb.
bool looks_like_arm(Bytes code, uint64_t address);

}  // namespace tare
