#include "analyzer/cpu/bit_patterns.h"

#include <algorithm>

namespace tare {

std::string_view replacement_for(Bytes code, std::span<const InstructionPatch> replacements) {
  uint32_t word = 0;
  std::copy_n(code.begin(), std::min(code.size(), sizeof word), reinterpret_cast<uint8_t*>(&word));
  for (const auto& [instruction, instead] : replacements) {
    if (instruction.matches(word) && instead.size() <= code.size()) return instead;
  }
  return {};
}

uint64_t expand_vector_immediate(uint64_t byte, unsigned mode, bool is_inverse) {
  constexpr uint64_t each_word = 0x0000000100000001, each_half = 0x0001000100010001,
                     each_byte = 0x0101010101010101;
  uint64_t bits = 0;
  if (mode < 8) {
    bits = (byte << (mode / 2 * 8)) * each_word;
  } else if (mode < 12) {
    bits = (byte << (mode / 2 % 2 * 8)) * each_half;
  } else if (mode < 14) {
    bits = (((byte + 1) << (mode == 12 ? 8 : 16)) - 1) * each_word;  // ones are shifted in
  } else if (mode == 15) {                                           // a float
    return ((byte & 0x80) << 24 | ((byte & 0x40) != 0 ? 0x3e000000 : 0x40000000) | (byte & 0x3f) << 19) *
           each_word;
  } else if (!is_inverse) {
    return byte * each_byte;
  } else {
    for (unsigned bit = 0; bit < 8; ++bit) bits |= (byte >> bit) % 2 * 0xff << (8 * bit);
    return bits;
  }
  return is_inverse ? ~bits : bits;
}

}  // namespace tare
