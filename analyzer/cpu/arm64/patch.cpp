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

std::string arm64_tail_call(const TailCall& call) {
  constexpr uint32_t bti_c = 0xd503245f, mov_w0 = 0x52800000, adrp_x1 = 0x90000001, add_x1 = 0x91000021,
                     jump = 0x14000000;
  const auto pages = static_cast<uint32_t>(call.address / 4096 - (call.entry + 8) / 4096);
  const auto low_bits = static_cast<uint32_t>(call.address % 4096);
  const auto words = static_cast<uint32_t>((call.callee - (call.entry + 16)) / 4);
  return code_of({bti_c, mov_w0 | uint32_t{call.number} << 5,
                  adrp_x1 | field(pages, 0, 2) << 29 | field(pages, 2, 19) << 5, add_x1 | low_bits << 10,
                  jump | field(words, 0, 26)});
}

std::string arm64_call(uint64_t site, uint64_t callee) {
  return code_of({arm64::branch_with_link.bits | field(static_cast<uint32_t>((callee - site) / 4), 0, 26)});
}

std::string arm64_checked_call(uint64_t entry, uint64_t callee, uint32_t refused) {
  return code_of({0xa9bf7bfd}) +  // stp x29, x30, [sp, #-16]!
         arm64_call(entry + 4, callee) +
         code_of({0xa8c17bfd,                            // ldp x29, x30, [sp], #16
                  0x52800008 | (refused & 0xffff) << 5,  // mov w8, #low
                  0x72a00008 | (refused >> 16) << 5,     // movk w8, #high, lsl #16
                  0x71007c1f,                            // cmp w0, #31
                  0x54000068,                            // b.hi .+12
                  0x1ac02508,                            // lsr w8, w8, w0
                  0x37000048,                            // tbnz w8, #0, .+8
                  0xd65f03c0});                          // ret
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
