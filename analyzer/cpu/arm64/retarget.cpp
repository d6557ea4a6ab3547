// An adrp gets a new page and its partners stay as they are, so whatever it leads to must keep the low 12
// bits of its address. That way no partner has to be found, and a function still has only one address.
#include <algorithm>

#include "analyzer/cpu/arm64/patterns.h"
#include "analyzer/cpu/retargeter.h"

namespace tare {
namespace {

using namespace arm64;

std::optional<uint32_t> with_field(uint32_t word, unsigned lowest, unsigned width, int64_t value) {
  const int64_t limit = int64_t{1} << (width - 1);
  if (value < -limit || value >= limit) return std::nullopt;
  const uint32_t mask = ((1U << width) - 1) << lowest;
  return (word & ~mask) | (static_cast<uint32_t>(value) << lowest & mask);
}

// An adr or an adrp into the register of `word`.
std::optional<uint32_t> forming(Pattern kind, uint32_t word, int64_t distance) {
  return with_field(kind.bits | field(word, 0, 5) | (distance & 3) << 29, 5, 19, distance >> 2);
}

int64_t pages_between(uint64_t site, uint64_t target) {
  return static_cast<int64_t>((target >> 12) - (site >> 12));
}

std::optional<int64_t> branch_distance(uint32_t word) {
  if (branch.matches(word)) return signed_field(word, 0, 26) * 4;
  if (conditional_branch.matches(word) || branch_on_zero.matches(word)) return signed_field(word, 5, 19) * 4;
  return branch_on_bit.matches(word) ? std::optional(signed_field(word, 5, 14) * 4) : std::nullopt;
}

// lld turns `adrp; add` into `nop; adr` where that reaches. This turns it back.
bool undo_relaxation(std::span<uint8_t> code, uint64_t at, const Reference& moved) {
  if (at < 4 || load<uint32_t>(code, at - 4) != no_operation) return false;
  for (uint64_t from = 0; from + 4 <= code.size(); from += 4) {
    if (branch_distance(load<uint32_t>(code, from)) == static_cast<int64_t>(at - from)) return false;
  }
  const auto word = load<uint32_t>(code, at);
  const auto page = forming(form_page, word, pages_between(moved.site - 4, moved.target));
  if (!page) return false;
  const uint32_t destination = field(word, 0, 5);
  const auto low_bits = static_cast<uint32_t>(moved.target % 4096);
  const uint32_t pair[] = {*page, add_low_bits.bits | low_bits << 10 | destination << 5 | destination};
  std::memcpy(&code[at - 4], pair, sizeof pair);
  return true;
}

bool retarget_arm64(std::span<uint8_t> code, uint64_t address, const Reference& /*old*/,
                    const Reference& moved) {
  const uint64_t at = moved.site - address;
  const auto word = load<uint32_t>(code, at);
  const auto distance = static_cast<int64_t>(moved.target - moved.site);
  std::optional<uint32_t> result;
  if (moved.encoding == Encoding::call26 || moved.encoding == Encoding::jump26) {
    result = with_field(word, 0, 26, distance / 4);
  } else if (moved.encoding == Encoding::literal19) {
    result = with_field(word, 5, 19, distance / 4);
  } else if (moved.encoding == Encoding::address21) {
    result = forming(form_address, word, distance);
    if (!result) return undo_relaxation(code, at, moved);
  } else if (form_address.matches(word) && is_at_page_end(moved.site)) {
    result = forming(form_address, word, distance - static_cast<int64_t>(moved.target % 4096));
  } else if (moved.encoding == Encoding::page21 || moved.encoding == Encoding::any_in_page) {
    result = forming(form_page, word, pages_between(moved.site, moved.target));
  }
  if (result) std::memcpy(&code[at], &*result, sizeof *result);
  return result.has_value();
}

bool is_short_on_arm64(const Reference& reference, const Image& image) {
  if (reference.encoding == Encoding::address21) {
    const Bytes before = image.bytes_at(reference.site - 4);
    return before.size() < 4 || load<uint32_t>(before, 0) != no_operation;
  }
  return reference.encoding == Encoding::jump19 || reference.encoding == Encoding::jump14 ||
         reference.encoding == Encoding::literal19;
}

// These groups hold no instructions, apart from the word of zeros that dead code is filled with.
bool has_arm64_data(Bytes code) {
  constexpr Pattern reserved{0x9e000000, 0}, unallocated{0x1a000000, 0x02000000};
  for (uint64_t at = 0; at + 4 <= code.size(); at += 4) {
    const auto word = load<uint32_t>(code, at);
    if (word != 0 && (reserved.matches(word) || unallocated.matches(word))) return true;
  }
  return false;
}

// Before version 8, clang adds the entry to the table's address. Later ones, and GCC, add it to a label's.
bool jumps_by_arm64_table(Bytes code) {
  constexpr Pattern load_entry{0xffe01c00, 0xb8a01800};  // ldrsw x, [x, index, scaled]
  constexpr Pattern add_registers{0xffe0fc00, 0x8b000000};
  constexpr uint64_t most_apart = 64;
  bool adds_entry = false;
  bool jumps = false;
  for (uint64_t at = 0; at + 4 <= code.size(); at += 4) {
    const auto word = load<uint32_t>(code, at);
    jumps |= plain_branch_to_register.matches(word);
    if (!load_entry.matches(word)) continue;
    const uint32_t operands = 1U << field(word, 0, 5) | 1U << field(word, 5, 5);
    for (uint64_t next = at + 4; next + 4 <= code.size() && next - at <= most_apart; next += 4) {
      const auto sum = load<uint32_t>(code, next);
      adds_entry |=
          add_registers.matches(sum) && (1U << field(sum, 5, 5) | 1U << field(sum, 16, 5)) == operands;
    }
  }
  return adds_entry && jumps;
}

// Cortex-A53 erratum 843419: an adrp in the last two words of a page, then a load or a store, and within two
// more instructions an access through the adrp's register may use the wrong page. This also takes some
// harmless sequences for it.
std::vector<uint64_t> find_arm64_errata(Bytes code, uint64_t address) {
  std::vector<uint64_t> found;
  for (uint64_t site = std::max(address, (address | 0xfff) - 7); site + 12 <= address + code.size();
       site += site % 8 == 0 ? 4 : 4092) {
    const Bytes rest = code.subspan(site - address);
    const auto word = [&](size_t index) {
      return 4 * index + 4 <= rest.size() ? load<uint32_t>(rest, 4 * index) : 0;
    };
    const auto uses_page = [&](size_t index) {
      return access_with_low_bits.matches(word(index)) && field(word(index), 5, 5) == field(word(0), 0, 5);
    };
    const bool third_branches = branch_distance(word(2)) || branch_with_link.matches(word(2)) ||
                                branch_to_register.matches(word(2)) || call_to_register.matches(word(2));
    if (form_page.matches(word(0)) && memory_group.matches(word(1)) &&
        (uses_page(2) || (!third_branches && uses_page(3))))
      found.push_back(site);
  }
  return found;
}

}  // namespace

constinit const Retargeter arm64_retargeter{
    .instruction_alignment = 4,
    .is_short = is_short_on_arm64,
    .accesses_target = [](const Reference& each,
                          const Image&) { return each.encoding == Encoding::literal19; },
    .has_data = has_arm64_data,
    .jumps_by_table = jumps_by_arm64_table,
    .retarget = retarget_arm64,
    .find_errata = find_arm64_errata};

}  // namespace tare
