#include "analyzer/cpu/arm64/arm64.h"
#include "analyzer/cpu/arm64/patterns.h"

namespace tare {

std::string_view skip_arm64_call(Bytes code, uint64_t /*site*/) {
  constexpr std::string_view nop = "\x1f\x20\x03\xd5", ret = "\xc0\x03\x5f\xd6";
  constexpr InstructionPatch replacements[] = {{arm64::branch_with_link, nop},
                                               {arm64::plain_call_to_register, nop},
                                               {arm64::branch, ret},
                                               {arm64::plain_branch_to_register, ret}};
  return replacement_for(code, replacements);
}

// It starts with a landing pad, in case its page is guarded by BTI.
std::string arm64_returning(uint64_t /*entry*/, uint8_t value) {
  constexpr uint32_t bti_c = 0xd503245f, mov_w0 = 0x52800000, ret = 0xd65f03c0;
  return code_of({bti_c, mov_w0 | uint32_t{value} << 5, ret});
}

std::string settle_arm64_branch(Bytes instruction, bool is_taken) {
  constexpr Pattern on_flags{0xff000010, 0x54000000}, on_zero{0x7e000000, 0x34000000},
      on_bit{0x7e000000, 0x36000000};
  constexpr uint32_t nop = 0xd503201f, always = 0x14000000, distance_mask = 0x03ffffff;
  const auto word = load<uint32_t>(instruction, 0);
  if (!on_flags.matches(word) && !on_zero.matches(word) && !on_bit.matches(word)) return {};
  const auto distance = static_cast<uint32_t>(signed_field(word, 5, on_bit.matches(word) ? 14 : 19));
  return code_of({is_taken ? always | (distance & distance_mask) : nop});
}

}  // namespace tare
