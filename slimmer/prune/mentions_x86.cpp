// The scanner steps from one x86 instruction to the next, so data among them could put it out of step, and in
// 32-bit code it could lose track of the register that holds the GOT's address. This reader tries every byte
// as the start of an operand instead, and takes no register's content into account.
#include <algorithm>
#include <string_view>

#include "slimmer/prune/mentions.h"

namespace tare {
namespace {

using namespace std::string_view_literals;

constexpr uint8_t call = 0xe8, jump = 0xe9, escape = 0x0f, breakpoint = 0xcc;
constexpr unsigned stack_pointer = 4, frame_pointer = 5;

// Each looks at the bytes before a 4-byte field that starts at `at`.
bool is_branch_distance(Bytes bytes, size_t at) {
  const bool is_conditional = at >= 2 && bytes[at - 2] == escape && bytes[at - 1] >> 4 == 8;
  return bytes[at - 1] == call || bytes[at - 1] == jump || is_conditional;
}

bool is_displacement(Bytes bytes, size_t at, bool has_frame_pointer) {
  const auto may_hold_got = [&](unsigned base) {
    return base != stack_pointer && (base != frame_pointer || !has_frame_pointer);
  };
  constexpr unsigned long_displacement = 2, index_follows = 4;
  const uint8_t last = bytes[at - 1];
  if (last >> 6 == long_displacement && may_hold_got(last & 7)) return true;
  const bool has_index =
      at >= 2 && bytes[at - 2] >> 6 == long_displacement && (bytes[at - 2] & 7) == index_follows;
  return has_index && may_hold_got(last & 7);
}

// mov, add or push, with an immediate.
bool is_immediate(Bytes bytes, size_t at) {
  const uint8_t last = bytes[at - 1];
  return last >> 3 == 0xb8 >> 3 || last == 0x05 || last == 0x68 ||
         (at >= 2 && bytes[at - 2] == 0x81 && last >> 3 == 0xc0 >> 3);
}

template <bool IsLongMode>
void find_mentions(const Code& code, std::vector<Mention>& mentions) {
  const Bytes bytes = code.bytes;
  const std::string_view text = as_text(bytes);
  const uint64_t table = code.program.image->offset_table;
  const bool has_frame_pointer = text.starts_with("\x55\x89\xe5");  // push ebp; mov ebp, esp
  for (size_t at = 1; at + 4 <= bytes.size(); ++at) {
    const uint64_t site = code.address + at - 1;
    const auto value = [&] { return int64_t{load<int32_t>(bytes, at)}; };
    // Nearly all byte patterns that only look like an operand lead to no atom's start.
    const auto add_if_start = [&](uint64_t target) {
      if (!code.holds(target) && code.starts_an_atom(target)) mentions.push_back({site, target});
    };
    const bool is_rip_relative = IsLongMode && (bytes[at - 1] & 0xc7) == 0x05;
    if (is_rip_relative || is_branch_distance(bytes, at)) add_if_start(site + 5 + value());
    if (IsLongMode || table == 0) continue;
    // An earlier byte of a branch's distance, or of another displacement, can pass for an operand byte, but
    // the opcode before it then rarely fits.
    if (is_displacement(bytes, at, has_frame_pointer)) {
      constexpr std::string_view address_takers = "\x8d\x8b\xff";  // lea, mov, and push or call
      const auto is_taker = [&](size_t back) {
        return at >= back && address_takers.find(text[at - back]) != text.npos;
      };
      const bool has_index = at >= 2 && (bytes[at - 2] & 0xc7) == 0x84;
      if (is_taker(has_index ? 3 : 2)) {
        mentions.push_back({site, table + value()});
      } else {
        add_if_start(table + value());
      }
    } else if (is_immediate(bytes, at) && value() < -0xffff) {
      add_if_start(table + value());
    }
  }
}

// The no-ops that assemblers and linkers pad with, longest first where one ends like another.
constexpr std::string_view fillers[] = {"\xcc"sv,
                                        "\x90"sv,
                                        "\x0f\x1f\x84\x00\x00\x00\x00\x00"sv,
                                        "\x0f\x1f\x80\x00\x00\x00\x00"sv,
                                        "\x0f\x1f\x44\x00\x00"sv,
                                        "\x0f\x1f\x40\x00"sv,
                                        "\x0f\x1f\x00"sv,
                                        "\x8d\xb4\x26\x00\x00\x00\x00"sv,
                                        "\x8d\xbc\x27\x00\x00\x00\x00"sv,
                                        "\x8d\xb6\x00\x00\x00\x00"sv,
                                        "\x8d\xbf\x00\x00\x00\x00"sv,
                                        "\x89\xf6"sv,
                                        "\x8d\x74\x26\x00"sv,
                                        "\x8d\x76\x00"sv};

std::string_view without_padding(std::string_view text) {
  for (;;) {
    const auto* filler =
        std::ranges::find_if(fillers, [&](std::string_view each) { return text.ends_with(each); });
    if (filler == std::end(fillers)) return text;
    text.remove_suffix(filler->size());
    while (text.ends_with('\x66') || text.ends_with('\x2e')) text.remove_suffix(1);  // its prefixes
  }
}

bool is_padding(Bytes bytes) {
  // Long padding may start with a jump over the rest.
  const std::string_view rest = without_padding(as_text(bytes));
  return rest.empty() || (rest.size() == 2 && bytes[0] == 0xeb && bytes[1] == bytes.size() - 2) ||
         std::ranges::count(bytes, 0) == std::ssize(bytes);
}

bool stops(const Code& code) {
  const Bytes bytes = as_bytes(without_padding(as_text(code.bytes)));
  const auto is_at = [&](size_t back, uint8_t byte) {
    return bytes.size() >= back && bytes[bytes.size() - back] == byte;
  };
  constexpr uint8_t leave = 0xc3, leave_popping = 0xc2, short_jump = 0xeb, indirect = 0xff;
  const bool ends_in_traps =
      as_text(code.bytes).ends_with("\xcc\xcc") || (is_at(2, escape) && is_at(1, 0x0b));
  const auto jumps_indirectly = [&](size_t back) {
    return is_at(back, indirect) && (bytes[bytes.size() - back + 1] >> 3 & 7) == 4;
  };
  // A function that ends in a call has called one that never returns.
  return ends_in_traps || is_at(1, leave) || is_at(3, leave_popping) || is_at(2, short_jump) ||
         is_at(5, jump) || is_at(5, call) || jumps_indirectly(2) || jumps_indirectly(3) ||
         jumps_indirectly(6) || (bytes.empty() && !code.bytes.empty() && code.bytes.back() == breakpoint);
}

}  // namespace

const CodeReader x86_64_code_reader{find_mentions<true>, stops, is_padding};
const CodeReader x86_code_reader{find_mentions<false>, stops, is_padding};

}  // namespace tare
