#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <string>
#include "analyzer/support/bytes.h"

namespace tare {

// An instruction's form: the bits that are fixed, and their values.
struct Pattern {
  uint32_t mask;
  uint32_t bits;

  bool matches(uint32_t word) const { return (word & mask) == bits; }
};

struct InstructionPatch {
  Pattern instruction;  // its first four bytes
  std::string_view instead;
};

// Empty if `code` starts with none of them.
std::string_view replacement_for(Bytes code, std::span<const InstructionPatch> replacements);

inline uint32_t field(uint32_t word, unsigned lowest, unsigned width) {
  return (word >> lowest) & ((1U << width) - 1);
}

inline int64_t signed_field(uint32_t word, unsigned lowest, unsigned width) {
  return static_cast<int32_t>(word << (32 - lowest - width)) >> (32 - width);
}

// The 64 bits that an ARM vector instruction's 8-bit immediate stands for. `mode` says where they go in each
// lane, and `is_inverse` either inverts them or, in the last mode, makes each bit a byte.
uint64_t expand_vector_immediate(uint64_t byte, unsigned mode, bool is_inverse);

inline std::string code_of(std::initializer_list<uint32_t> words) {
  return {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(uint32_t)};
}

}  // namespace tare
