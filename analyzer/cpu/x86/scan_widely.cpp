// The scanner steps from one x86 instruction to the next, so data among them could put it out of step, and in
// 32-bit code it could lose track of the register that holds the GOT's address. This scanner tries every byte
// as the start of an operand instead, and takes no register's content into account.
#include <algorithm>
#include <string_view>

#include "analyzer/cpu/x86/opcodes.h"
#include "analyzer/cpu/x86/x86.h"

namespace tare {
namespace {

// Each looks at the bytes before a 4-byte field that starts at `at`.
bool is_branch_distance(Bytes bytes, size_t at) {
  const bool is_conditional = at >= 2 && bytes[at - 2] == opcodes::escape && bytes[at - 1] >> 4 == 8;
  return bytes[at - 1] == opcodes::call || bytes[at - 1] == opcodes::jump || is_conditional;
}

bool is_displacement(Bytes bytes, size_t at, bool has_frame_pointer) {
  const auto may_hold_got = [&](unsigned base) {
    constexpr unsigned stack = 4, frame = 5;
    return base != stack && (base != frame || !has_frame_pointer);
  };
  constexpr unsigned long_displacement = 2, index_follows = 4;
  const uint8_t last = bytes[at - 1];
  if (last >> 6 == long_displacement && may_hold_got(last & 7)) return true;
  const bool has_index =
      at >= 2 && bytes[at - 2] >> 6 == long_displacement && (bytes[at - 2] & 7) == index_follows;
  return has_index && may_hold_got(last & 7);
}

bool is_added_immediate(Bytes bytes, size_t at) {
  constexpr uint8_t to_stack_pointer = 0xc4;
  const uint8_t last = bytes[at - 1];
  return last == opcodes::add_to_accumulator || (at >= 2 && bytes[at - 2] == opcodes::with_long_immediate &&
                                                 last >> 3 == 0xc0 >> 3 && last != to_stack_pointer);
}

bool is_moved_immediate(Bytes bytes, size_t at) {
  return bytes[at - 1] >> 3 == opcodes::first_move_immediate >> 3 || bytes[at - 1] == opcodes::push_immediate;
}

// A `lea` with no register, to which GCC adds the GOT's address later.
bool is_bare_offset(Bytes bytes, size_t at) {
  return at >= 2 && bytes[at - 2] == opcodes::load_address && (bytes[at - 1] & 0xc7) == 0x05;
}

template <bool IsLongMode>
void try_every_byte(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references) {
  const Bytes bytes = code.bytes;
  const std::string_view text = as_text(bytes);
  const uint64_t table = code.offset_table;
  const bool has_frame_pointer = text.starts_with("\x55\x89\xe5");  // push ebp; mov ebp, esp
  for (size_t at = 1; at + 4 <= bytes.size(); ++at) {
    const uint64_t site = code.address + at;
    const auto value = [&] { return int64_t{load<int32_t>(bytes, at)}; };
    // Nearly all byte patterns that only look like an operand lead to no atom's start.
    const auto add_if_start = [&](uint64_t target, Encoding encoding) {
      if (!code.holds(target) && around.starts.contains(target))
        references.push_back(Reference::possible(site, target, encoding));
    };
    if (IsLongMode && (bytes[at - 1] & 0xc7) == 0x05) {
      add_if_start(site + 4 + value(), Encoding::relative32);
    } else if (is_branch_distance(bytes, at)) {
      add_if_start(site + 4 + value(), bytes[at - 1] == opcodes::call ? Encoding::call32 : Encoding::jump32);
    }
    if (IsLongMode || table == 0) continue;
    const auto add = [&](uint64_t target) {
      if (!around.code.holds(target) || around.starts.contains(target) ||
          is_displacement(bytes, at, has_frame_pointer))
        references.push_back(Reference::possible(site, target, Encoding::got_relative32));
    };
    // An earlier byte of a branch's distance, or of another displacement, can pass for an operand byte, but
    // the opcode before it then rarely fits.
    if (is_displacement(bytes, at, has_frame_pointer)) {
      constexpr std::string_view address_takers = "\x8d\x8b\xff";  // lea, mov, and push or call
      const auto is_taker = [&](size_t back) {
        return at >= back && address_takers.find(text[at - back]) != text.npos;
      };
      const bool has_index = at >= 2 && (bytes[at - 2] & 0xc7) == 0x84;
      if (is_taker(has_index ? 3 : 2)) {
        add(table + value());
      } else {
        add_if_start(table + value(), Encoding::got_relative32);
      }
    } else if (is_bare_offset(bytes, at) || (is_added_immediate(bytes, at) && value() < -0xffff)) {
      add(table + value());
    } else if (is_added_immediate(bytes, at) || (is_moved_immediate(bytes, at) && value() < -0xffff)) {
      add_if_start(table + value(), Encoding::got_relative32);
    }
  }
}

}  // namespace

void scan_x86_64_widely(const CodeRange& code, const Surroundings& around,
                        std::vector<Reference>& references) {
  try_every_byte<true>(code, around, references);
}

void scan_x86_widely(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references) {
  try_every_byte<false>(code, around, references);
}

}  // namespace tare
