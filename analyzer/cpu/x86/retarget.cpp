#include "analyzer/cpu/retargeter.h"
#include "analyzer/cpu/x86/opcodes.h"
#include "analyzer/cpu/x86/x86.h"

namespace tare {
namespace {

// The distance counts from the end of the instruction, wherever that is, so only its change is known.
bool retarget_x86_64(std::span<uint8_t> code, uint64_t address, const Reference& old,
                     const Reference& moved) {
  const uint64_t at = moved.site - address;
  const int64_t distance =
      load<int32_t>(code, at) + static_cast<int64_t>((moved.target - moved.site) - (old.target - old.site));
  const auto narrow = static_cast<int32_t>(distance);
  std::memcpy(&code[at], &narrow, sizeof narrow);
  return narrow == distance && moved.encoding != Encoding::jump8;
}

bool accesses_x86_64_target(const Reference& reference, const Image& image) {
  if (reference.encoding != Encoding::relative32) return false;
  const Bytes opcode = image.bytes_at(reference.site - 2);
  return !opcode.empty() && opcode[0] != opcodes::load_address;
}

// `movslq (base, index, 4)`, and a jump to a register.
bool jumps_by_x86_64_table(Bytes code) {
  constexpr uint8_t extend_sign = 0x63;
  bool loads_entry = false;
  bool jumps = false;
  for (size_t at = 0; at + 2 <= code.size(); ++at) {
    jumps |= code[at] == opcodes::indirect && code[at + 1] >> 3 == 0xe0 >> 3;
    loads_entry |= at + 4 <= code.size() && code[at] >> 3 == 0x48 >> 3 && code[at + 1] == extend_sign &&
                   (code[at + 2] & 0x87) == 0x04 && code[at + 3] >> 6 == 2;
  }
  return loads_entry && jumps;
}

}  // namespace

constinit const Retargeter x86_64_retargeter{
    .is_short = [](const Reference& each, const Image&) { return each.encoding == Encoding::jump8; },
    .accesses_target = accesses_x86_64_target,
    // The large code model finds the GOT so.
    .takes_own_address =
        [](const Reference& each) {
          return each.encoding == Encoding::relative32 && each.target + 3 == each.site;
        },
    .has_data = has_x86_64_data,
    .jumps_by_table = jumps_by_x86_64_table,
    .retarget = retarget_x86_64};

}  // namespace tare
