// The arm64 instructions that mention an address, or bear on which registers hold one.
#pragma once

#include <optional>

#include "analyzer/cpu/bit_patterns.h"

namespace tare::arm64 {

constexpr Pattern branch_group{0x1c000000, 0x14000000};
constexpr Pattern branch{0xfc000000, 0x14000000};                // b
constexpr Pattern branch_with_link{0xfc000000, 0x94000000};      // bl
constexpr Pattern conditional_branch{0xff000000, 0x54000000};    // b.eq and the like
constexpr Pattern branch_on_zero{0x7e000000, 0x34000000};        // cbz, cbnz
constexpr Pattern branch_on_bit{0x7e000000, 0x36000000};         // tbz, tbnz
constexpr Pattern branch_to_register{0xfe200000, 0xd6000000};    // br, ret
constexpr Pattern call_to_register{0xfee00000, 0xd6200000};      // blr
constexpr Pattern read_system_register{0xfff00000, 0xd5300000};  // mrs
constexpr Pattern immediate_group{0x1c000000, 0x10000000};
constexpr Pattern form_page{0x9f000000, 0x90000000};     // adrp
constexpr Pattern form_address{0x9f000000, 0x10000000};  // adr
constexpr Pattern add_low_bits{0xffc00000, 0x91000000};  // add x, x, #12 bits
constexpr Pattern register_group{0x0e000000, 0x0a000000};
constexpr Pattern move_register{0xffe0ffe0, 0xaa0003e0};  // mov x, x
constexpr Pattern memory_group{0x0a000000, 0x08000000};
constexpr Pattern access_with_low_bits{0x3b000000, 0x39000000};      // ldr, str with an unsigned offset
constexpr Pattern load_literal{0x3b000000, 0x18000000};              // ldr from a pc-relative address
constexpr Pattern access_pair{0x3a000000, 0x28000000};               // ldp, stp
constexpr Pattern vector_to_integer{0x5f21fc00, 0x1e200000};         // fmov x, d and the fcvt family
constexpr Pattern plain_branch_to_register{0xfffffc1f, 0xd61f0000};  // br, with no authentication
constexpr Pattern plain_call_to_register{0xfffffc1f, 0xd63f0000};
constexpr Pattern leave{0xfffffc1f, 0xd65f0000};                // ret
constexpr Pattern leave_signed{0xfffffbff, 0xd65f0bff};         // retaa, retab
constexpr Pattern lane_to_integer{0xbfe0ec00, 0x0e002c00};      // umov, smov
constexpr Pattern conditional_compare{0x3fe00410, 0x3a400000};  // ccmp, ccmn
constexpr Pattern breakpoint{0xffe0001f, 0xd4200000};

constexpr uint32_t no_operation = 0xd503201f;
constexpr uint32_t callee_saved = 0x1ff80000;  // x19 to x28

inline bool is_at_page_end(uint64_t address) {
  return address % 4096 >= 4088;
}

// The page that an adrp forms. To avoid an erratum at the end of a page, the GNU linkers make it an adr of
// the page, whose partners stay. `code` is loaded at `address`.
inline std::optional<uint64_t> page_formed(Bytes code, uint64_t address, uint64_t at) {
  const auto word = load<uint32_t>(code, at);
  const uint64_t site = address + at;
  const int64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
  if (form_page.matches(word)) return ((site >> 12) + distance) << 12;
  const bool was_adrp = form_address.matches(word) && is_at_page_end(site) && (site + distance) % 4096 == 0 &&
                        (at < 4 || load<uint32_t>(code, at - 4) != no_operation);
  return was_adrp ? std::optional(site + distance) : std::nullopt;
}

}  // namespace tare::arm64
