// Branches cannot be missed in arm64 code. What can is the second half of an address: `adrp` gives a page,
// and the instruction that adds the low bits may lie behind a backward branch, in a catch block, after a
// spill, or in a fragment that the compiler moved out of line.
//
// A compiler does not know which symbols will share a page, so each `adrp` serves one symbol, and one sure
// use of it settles which. This reader follows each along the branches until it finds that use. Failing that,
// it takes every instruction of the function that could be the use; failing that, the whole page.
#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analyzer/cpu/arm64/patterns.h"
#include "slimmer/prune/mentions.h"

namespace tare {
namespace {

using namespace arm64;

constexpr Pattern leave{0xfffffc1f, 0xd65f0000};                // ret
constexpr Pattern leave_signed{0xfffffbff, 0xd65f0bff};         // retaa, retab
constexpr Pattern lane_to_integer{0xbfe0ec00, 0x0e002c00};      // umov, smov
constexpr Pattern conditional_compare{0x3fe00410, 0x3a400000};  // ccmp, ccmn
constexpr Pattern breakpoint{0xffe0001f, 0xd4200000};
constexpr uint32_t no_operation = 0xd503201f;
constexpr uint32_t any_register = 0x7fffffff;
constexpr uint64_t page_size = 4096;
constexpr unsigned longest_fragment = 32;

uint32_t bit(uint32_t word, unsigned lowest) {
  return (1U << field(word, lowest, 5)) & any_register;
}

// The low bits that this instruction adds to one of these registers.
std::optional<uint64_t> low_bits(uint32_t word, uint32_t registers) {
  if ((registers & bit(word, 5)) == 0) return std::nullopt;
  if (add_low_bits.matches(word)) return field(word, 10, 12);
  if (!access_with_low_bits.matches(word)) return std::nullopt;
  const bool is_quadword = field(word, 26, 1) != 0 && field(word, 23, 1) != 0;
  return field(word, 10, 12) << (is_quadword ? 4 : field(word, 30, 2));
}

std::optional<int64_t> conditional_distance(uint32_t word) {
  if (conditional_branch.matches(word) || branch_on_zero.matches(word)) return signed_field(word, 5, 19) * 4;
  return branch_on_bit.matches(word) ? std::optional(signed_field(word, 5, 14) * 4) : std::nullopt;
}

class PageFollower {
 public:
  PageFollower(const Code& code, std::vector<Mention>& mentions) : code_(code), mentions_(mentions) {}

  void follow(uint64_t site, uint32_t word) {
    site_ = site;
    page_ = (site / page_size + signed_field(word, 5, 19) * 4 + field(word, 29, 2)) * page_size;
    doubtful_ = 0;
    is_spilled_ = false;
    visited_.clear();
    paths_ = {{site + 4, bit(word, 0)}};
    while (!paths_.empty()) {
      const auto [address, registers] = paths_.back();
      paths_.pop_back();
      if (walk(address, registers)) return;
    }
    if (!add_possible_uses()) mentions_.push_back({site, page_, page_size});
  }

 private:
  std::optional<uint32_t> word_at(uint64_t address) const {
    const Bytes bytes = code_.holds(address) ? code_.bytes.subspan(address - code_.address)
                                             : code_.program.image->bytes_at(address);
    return bytes.size() >= 4 ? std::optional(load<uint32_t>(bytes, 0)) : std::nullopt;
  }

  bool add_use(uint32_t word, uint32_t registers) {
    const auto low = low_bits(word, registers);
    if (low) mentions_.push_back({site_, page_ + *low});
    return low.has_value();
  }

  // The registers that still hold the page after an instruction that is no branch.
  uint32_t after(uint32_t word, uint32_t registers) {
    if (move_register.matches(word) && (registers & bit(word, 16)) != 0) return registers | bit(word, 0);
    if (!memory_group.matches(word)) {
      const bool writes = immediate_group.matches(word) || register_group.matches(word) ||
                          vector_to_integer.matches(word) || lane_to_integer.matches(word) ||
                          read_system_register.matches(word);
      const bool only_compares = conditional_compare.matches(word);
      return writes && !only_compares ? registers & ~bit(word, 0) : registers;
    }
    if (field(word, 26, 1) != 0) return registers;  // of vector registers
    const bool is_pair = access_pair.matches(word);
    const uint32_t moved = bit(word, 0) | (is_pair ? bit(word, 10) : 0);
    if (load_literal.matches(word) || field(word, 22, is_pair ? 1 : 2) != 0) return registers & ~moved;
    is_spilled_ |= (registers & moved) != 0;
    return registers;
  }

  // Runs through a callee as far as it has no branches. Gives the registers that hold the page if it returns.
  std::optional<uint32_t> peek(uint64_t address, uint32_t registers, bool& is_found) {
    for (unsigned i = 0; i < longest_fragment && registers != 0; ++i, address += 4) {
      const auto word = word_at(address);
      if (word && leave.matches(*word)) return registers;
      if (!word || branch_group.matches(*word)) break;
      is_found = add_use(*word, registers);
      if (is_found) break;
      registers = after(*word, registers);
    }
    return std::nullopt;
  }

  // True once a sure use is found. A call may never return, so what follows one is no sure path.
  bool walk(uint64_t address, uint32_t registers) {
    for (; registers != 0; address += 4) {
      const auto word = word_at(address);
      if (!word || *word == 0 || breakpoint.matches(*word)) return false;
      if (add_use(*word, registers)) return true;
      if (!branch_group.matches(*word)) {
        registers = after(*word, registers);
        continue;
      }
      uint32_t& seen = visited_[address];
      if ((registers & ~seen) == 0) return false;
      seen |= registers;
      const uint64_t far_target = address + signed_field(*word, 0, 26) * 4;
      if (const auto distance = conditional_distance(*word)) {
        paths_.emplace_back(address + *distance, registers);
      } else if (branch.matches(*word)) {
        address = far_target - 4;
      } else if (branch_with_link.matches(*word) || call_to_register.matches(*word)) {
        bool is_found = false;
        const auto left =
            branch_with_link.matches(*word) ? peek(far_target, registers, is_found) : std::nullopt;
        if (is_found) return true;
        if (!left) doubtful_ |= registers & callee_saved;
        registers = left.value_or(0);
      } else if (leave.matches(*word) || leave_signed.matches(*word)) {
        return false;
      } else if (branch_to_register.matches(*word)) {
        doubtful_ |= registers;
        return false;
      } else {
        registers = read_system_register.matches(*word) ? after(*word, registers) : registers;
      }
    }
    return false;
  }

  bool add_possible_uses() {
    uint32_t registers = is_spilled_ ? any_register : doubtful_;
    if (registers == 0) return false;
    const size_t before = mentions_.size();
    const uint32_t originals = registers;
    for (uint64_t at = 0; at + 4 <= code_.bytes.size(); at += 4) {
      const auto word = load<uint32_t>(code_.bytes, at);
      add_use(word, registers);
      // A copy is followed as far as the next branch, and into a fragment.
      if (!branch_group.matches(word)) {
        registers = after(word, registers) | originals;
        continue;
      }
      bool is_found = false;
      if (branch_with_link.matches(word) || branch.matches(word))
        peek(code_.address + at + signed_field(word, 0, 26) * 4, registers, is_found);
      registers = originals;
    }
    return mentions_.size() > before;
  }

  const Code& code_;
  std::vector<Mention>& mentions_;
  uint64_t site_ = 0;
  uint64_t page_ = 0;
  uint32_t doubtful_ = 0;  // the registers that held the page where its way was lost
  bool is_spilled_ = false;
  std::vector<std::pair<uint64_t, uint32_t>> paths_;
  std::unordered_map<uint64_t, uint32_t> visited_;
};

void find_mentions(const Code& code, std::vector<Mention>& mentions) {
  PageFollower follower(code, mentions);
  for (uint64_t at = 0; at + 4 <= code.bytes.size(); at += 4) {
    const auto word = load<uint32_t>(code.bytes, at);
    if (form_page.matches(word)) follower.follow(code.address + at, word);
  }
}

bool is_filler(uint32_t word) {
  return word == 0 || word == no_operation || word == 0xd4d4d4d4;
}

bool is_padding(Bytes bytes) {
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) {
    if (!is_filler(load<uint32_t>(bytes, at))) return false;
  }
  return true;
}

// The cases of a switch follow its `br`, so that does not count. A last call is one that never returns.
bool stops(const Code& code) {
  for (size_t end = code.bytes.size() / 4 * 4; end > 0; end -= 4) {
    const auto word = load<uint32_t>(code.bytes, end - 4);
    if (word == no_operation) continue;
    return is_filler(word) || leave.matches(word) || leave_signed.matches(word) || branch.matches(word) ||
           branch_with_link.matches(word) || breakpoint.matches(word);
  }
  return false;
}

}  // namespace

const CodeReader arm64_code_reader{find_mentions, stops, is_padding};

}  // namespace tare
