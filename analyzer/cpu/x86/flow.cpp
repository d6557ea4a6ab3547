// Where an x86 function ends, judged from its last bytes, since instructions cannot be decoded backwards.
#include <algorithm>
#include <string_view>

#include "analyzer/cpu/x86/opcodes.h"
#include "analyzer/cpu/x86/x86.h"

namespace tare {
namespace {

using namespace std::string_view_literals;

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

std::string_view after_padding(std::string_view text) {
  constexpr char prefixes[] = {0x66, 0x2e, 0};
  for (;;) {
    const std::string_view rest = text.substr(std::min(text.find_first_not_of(prefixes), text.size()));
    const auto* filler =
        std::ranges::find_if(fillers, [&](std::string_view each) { return rest.starts_with(each); });
    if (filler == std::end(fillers)) return text;
    text = rest.substr(filler->size());
  }
}

}  // namespace

bool is_x86_padding(Bytes bytes) {
  // Long padding may start with a jump over the rest. The NDK's gold ends it in zeros.
  const std::string_view rest = without_padding(as_text(bytes));
  return rest.empty() ||
         (rest.size() == 2 && bytes[0] == opcodes::short_jump && bytes[1] == bytes.size() - 2) ||
         after_padding(as_text(bytes)).find_first_not_of('\0') == std::string_view::npos;
}

bool ends_x86_flow(const CodeRange& code, const Surroundings& /*around*/) {
  const Bytes bytes = as_bytes(without_padding(as_text(code.bytes)));
  const auto is_at = [&](size_t back, uint8_t byte) {
    return bytes.size() >= back && bytes[bytes.size() - back] == byte;
  };
  const bool ends_in_traps =
      as_text(code.bytes).ends_with("\xcc\xcc") || (is_at(2, opcodes::escape) && is_at(1, 0x0b));
  const auto jumps_indirectly = [&](size_t back) {
    return is_at(back, opcodes::indirect) && (bytes[bytes.size() - back + 1] >> 3 & 7) == 4;
  };
  // A function that ends in a call has called one that never returns.
  return ends_in_traps || is_at(1, opcodes::leave) || is_at(3, opcodes::leave_popping) ||
         is_at(2, opcodes::short_jump) || is_at(5, opcodes::jump) || is_at(5, opcodes::call) ||
         jumps_indirectly(2) || jumps_indirectly(3) || jumps_indirectly(6) ||
         (bytes.empty() && !code.bytes.empty() && code.bytes.back() == opcodes::breakpoint);
}

}  // namespace tare
