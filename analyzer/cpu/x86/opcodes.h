// The first bytes of the x86 instructions that the scanners look for.
#pragma once

#include <cstdint>

namespace tare::opcodes {

constexpr uint8_t add_to_accumulator = 0x05;
constexpr uint8_t escape = 0x0f;  // to the table of two-byte opcodes
constexpr uint8_t first_pop = 0x58;
constexpr uint8_t push_immediate = 0x68;
constexpr uint8_t with_long_immediate = 0x81;
constexpr uint8_t with_short_immediate = 0x83;
constexpr uint8_t store = 0x89;
constexpr uint8_t load_register = 0x8b;
constexpr uint8_t load_address = 0x8d;
constexpr uint8_t first_move_immediate = 0xb8;
constexpr uint8_t leave_popping = 0xc2;
constexpr uint8_t leave = 0xc3;  // ret
constexpr uint8_t breakpoint = 0xcc;
constexpr uint8_t call = 0xe8;
constexpr uint8_t jump = 0xe9;
constexpr uint8_t short_jump = 0xeb;
constexpr uint8_t indirect = 0xff;  // a call, a jump or a push

}  // namespace tare::opcodes
