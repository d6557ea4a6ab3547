// The 32-bit ARM and Thumb instructions that mention an address, or end a function.
#pragma once

#include "analyzer/cpu/bit_patterns.h"

namespace tare {

namespace narrow {  // 16-bit Thumb
constexpr Pattern load_literal{0xf800, 0x4800};
constexpr Pattern form_address{0xf800, 0xa000};  // adr
constexpr Pattern add_program_counter{0xff78, 0x4478};
constexpr Pattern move_register{0xff00, 0x4600};
constexpr Pattern branch{0xf800, 0xe000};
constexpr Pattern conditional_branch{0xf000, 0xd000};
constexpr Pattern branch_on_zero{0xf500, 0xb100};
constexpr Pattern branch_to_register{0xff87, 0x4700};
constexpr Pattern pop_program_counter{0xff00, 0xbd00};
constexpr Pattern if_then{0xff00, 0xbf00};

inline bool is_filler(uint32_t half) {
  return half == 0 || half == 0xbf00 || half == 0xd4d4 || half == 0x46c0;
}
}  // namespace narrow

namespace wide {  // 32-bit Thumb, first halfword high
constexpr Pattern call{0xf800d000, 0xf000d000};
constexpr Pattern call_to_arm{0xf800d001, 0xf000c000};
constexpr Pattern branch{0xf800d000, 0xf0009000};
constexpr Pattern conditional_branch{0xf800d000, 0xf0008000};
constexpr Pattern load_literal{0xff7f0000, 0xf85f0000};
constexpr Pattern load_float_literal{0xff3f0e00, 0xed1f0a00};
constexpr Pattern form_address{0xfbff8000, 0xf20f0000};
constexpr Pattern move_low_half{0xfbf08000, 0xf2400000};
constexpr Pattern move_high_half{0xfbf08000, 0xf2c00000};
constexpr Pattern table_branch{0xffffffe0, 0xe8dff000};  // tbb, tbh
constexpr Pattern pop_program_counter{0xffff8000, 0xe8bd8000};

// A branch's two highest bits after the sign are stored xor the sign, inverted.
inline int64_t branch_distance(uint32_t word) {
  const uint32_t sign = field(word, 26, 1);
  const uint32_t high_bits =
      sign << 2 | (field(word, 13, 1) ^ sign ^ 1) << 1 | (field(word, 11, 1) ^ sign ^ 1);
  return signed_field(high_bits << 21 | field(word, 16, 10) << 11 | field(word, 0, 11), 0, 24) * 2;
}

inline int64_t conditional_distance(uint32_t word) {
  const uint32_t bits = field(word, 26, 1) << 19 | field(word, 11, 1) << 18 | field(word, 13, 1) << 17 |
                        field(word, 16, 6) << 11 | field(word, 0, 11);
  return signed_field(bits, 0, 20) * 2;
}

inline uint32_t twelve_bits(uint32_t word) {
  return field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);
}
}  // namespace wide

namespace arm {
constexpr Pattern call_to_thumb{0xfe000000, 0xfa000000};
constexpr Pattern unconditional_group{0xf0000000, 0xf0000000};
constexpr Pattern always{0xf0000000, 0xe0000000};
constexpr Pattern call{0x0f000000, 0x0b000000};
constexpr Pattern branch{0x0f000000, 0x0a000000};
constexpr Pattern load_literal{0x0f7f0000, 0x051f0000};
constexpr Pattern load_float_literal{0x0f3f0e00, 0x0d1f0a00};
constexpr Pattern add_program_counter{0x0fff0ff0, 0x008f0000};        // add rd, pc, rm
constexpr Pattern add_to_program_counter{0x0ff00fff, 0x0080000f};     // add rd, rn, pc
constexpr Pattern load_from_program_counter{0x0fff0ff0, 0x079f0000};  // ldr rd, [pc, rm]
constexpr Pattern move_low_half{0x0ff00000, 0x03000000};
constexpr Pattern move_high_half{0x0ff00000, 0x03400000};
constexpr Pattern stub_first{0xfffff000, 0xe28fc000};   // add ip, pc, #n
constexpr Pattern stub_second{0xfffff000, 0xe28cc000};  // add ip, ip, #n
constexpr Pattern stub_jump{0xfffff000, 0xe5bcf000};    // ldr pc, [ip, #n]!
constexpr Pattern branch_to_register{0xfffffff0, 0xe12fff10};
constexpr Pattern pop_program_counter{0xffff8000, 0xe8bd8000};
}  // namespace arm

// The "up" bit of a load says whether its offset is added.
inline uint32_t literal_address(uint32_t word, uint32_t base, uint32_t offset) {
  return field(word, 23, 1) != 0 ? base + offset : base - offset;
}

}  // namespace tare
