#include "analyzer/package/dex_calls.h"

#include <string_view>

namespace tare {
namespace {

// Each opcode's length in 16-bit units, sixteen to a row.
constexpr std::string_view opcode_lengths =
    "1123123123111111"
    "1112322352232112"
    "2122333112333222"
    "2222222222222211"
    "1111222222222222"
    "2222222222222222"
    "2222222222222233"
    "3331333331111111"
    "1111111111111111"
    "2222222222222222"
    "2222222222222222"
    "1111111111111111"
    "1111111111111111"
    "2222222222222222"
    "2221111111111111"
    "1111111111443322";
static_assert(opcode_lengths.size() == 256);

bool is_invoke(uint8_t opcode) {
  return opcode >= 0x6e && opcode <= 0x78 && opcode != 0x73;
}

// The tables of switches and arrays lie among the instructions, each behind a kind of nop.
uint64_t units_of(Bytes rest) {
  enum : uint16_t { packed_switch = 0x100, sparse_switch = 0x200, array_data = 0x300 };
  if (rest[0] == 0 && rest.size() >= 8) {
    const uint64_t size = load<uint16_t>(rest, 2);
    switch (load<uint16_t>(rest, 0)) {
      case packed_switch: return 4 + 2 * size;
      case sparse_switch: return 2 + 4 * size;
      case array_data: return 4 + (size * load<uint32_t>(rest, 4) + 1) / 2;
      default: break;
    }
  }
  return opcode_lengths[rest[0]] - '0';
}

}  // namespace

std::vector<uint16_t> invoked_methods(Bytes instructions) {
  std::vector<uint16_t> methods;
  while (!instructions.empty()) {
    const uint64_t size = 2 * units_of(instructions);
    if (size > instructions.size()) break;
    if (is_invoke(instructions[0])) methods.push_back(load<uint16_t>(instructions, 2));
    instructions = instructions.subspan(size);
  }
  return methods;
}

}  // namespace tare
