#include "analyzer/cpu/arm/arm.h"
#include "analyzer/cpu/bit_patterns.h"

namespace tare {

std::string_view skip_arm_call(Bytes code, uint64_t site) {
  using namespace std::string_view_literals;
  static constexpr InstructionPatch in_arm[] = {
      {{0xff000000, 0xeb000000}, "\x00\x00\xa0\xe1"sv},  // bl
      {{0xfe000000, 0xfa000000}, "\x00\x00\xa0\xe1"sv},  // blx
      {{0xfffffff0, 0xe12fff30}, "\x00\x00\xa0\xe1"sv},  // blx, to a register
      {{0xff000000, 0xea000000}, "\x1e\xff\x2f\xe1"sv},  // b
      {{0xfffffff0, 0xe12fff10}, "\x1e\xff\x2f\xe1"sv},  // bx
  };
  static constexpr InstructionPatch in_thumb[] = {
      {{0xc000f800, 0xc000f000}, "\xaf\xf3\x00\x80"sv},  // bl, blx
      {{0xff87, 0x4780}, "\x00\xbf"sv},                  // blx, to a register
      {{0xd000f800, 0x9000f000}, "\x70\x47\x00\xbf"sv},  // b.w
      {{0xff87, 0x4700}, "\x70\x47"sv},                  // bx; NOLINT(modernize-raw-string-literal)
  };
  return site % 2 == 0 ? replacement_for(code, in_arm) : replacement_for(code, in_thumb);
}

std::string arm_returning(uint64_t entry, uint8_t value) {
  constexpr uint32_t mov_r0 = 0xe3a00000, bx_lr = 0xe12fff1e, both_in_thumb = 0x47702000;
  return entry % 2 == 0 ? code_of({mov_r0 | value, bx_lr}) : code_of({both_in_thumb | value});
}

// It jumps through a register, which reaches any distance and either instruction set. Empty for ARM code.
std::string thumb_tail_call(const TailCall& call) {
  if (call.entry % 2 == 0) return {};
  const uint64_t start = (call.entry + 1) / 4 * 4;               // the literals must be aligned
  const std::string padding(start - (call.entry - 1), '\0');     // movs r0, r0
  return padding + code_of({0x4a034902,                          // ldr r1, [pc, #8]; ldr r2, [pc, #12]
                            0x447a4479,                          // add r1, pc; add r2, pc
                            0x47102000 | uint32_t{call.number},  // movs r0, #number; bx r2
                            static_cast<uint32_t>(call.address - (start + 8)),
                            static_cast<uint32_t>(call.callee - (start + 10))});
}

}  // namespace tare
