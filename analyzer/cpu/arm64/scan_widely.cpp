// Branches cannot be missed in arm64 code. What can is the second half of an address: `adrp` gives a page,
// and the instruction that adds the low bits may lie behind a backward branch, in a catch block, after a
// spill, or in a fragment that the compiler moved out of line.
//
// A compiler does not know which symbols will share a page, so each `adrp` serves one symbol, and one sure
// use of it settles which. This scanner follows each along the branches until it finds that use. Failing
// that, it takes every instruction of the function that could be the use; failing that, the whole page.
#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analyzer/cpu/arm64/arm64.h"
#include "analyzer/cpu/arm64/patterns.h"

namespace tare {
namespace {

using namespace arm64;

constexpr uint32_t any_register = 0x7fffffff;
constexpr uint64_t page_size = 4096;
constexpr unsigned longest_fragment = 32;

// As a set of one.
uint32_t register_at(uint32_t word, unsigned lowest) {
  return (1U << field(word, lowest, 5)) & any_register;
}

// The low bits that this instruction adds to one of these registers.
std::optional<uint64_t> low_bits(uint32_t word, uint32_t registers) {
  if ((registers & register_at(word, 5)) == 0) return std::nullopt;
  if (add_low_bits.matches(word)) return field(word, 10, 12);
  if (!access_with_low_bits.matches(word)) return std::nullopt;
  const bool is_quadword = field(word, 26, 1) != 0 && field(word, 23, 1) != 0;
  const uint64_t offset = field(word, 10, 12) << (is_quadword ? 4 : field(word, 30, 2));
  return offset < page_size ? std::optional(offset) : std::nullopt;
}

std::optional<int64_t> conditional_distance(uint32_t word) {
  if (conditional_branch.matches(word) || branch_on_zero.matches(word)) return signed_field(word, 5, 19) * 4;
  return branch_on_bit.matches(word) ? std::optional(signed_field(word, 5, 14) * 4) : std::nullopt;
}

class PageFollower {
 public:
  PageFollower(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references)
      : code_(code), around_(around), references_(references) {}

  void follow(uint64_t site, uint32_t word, uint64_t page) {
    site_ = site;
    page_ = page;
    certainty_ = Certainty::sure;
    doubtful_ = 0;
    is_spilled_ = false;
    if (!visited_.empty()) visited_.clear();
    paths_.assign(1, {site + 4, register_at(word, 0)});
    while (!paths_.empty()) {
      const auto [address, registers] = paths_.back();
      paths_.pop_back();
      if (walk(address, registers)) return;
    }
    if (!add_possible_uses()) references_.push_back(Reference::possible(site, page_, Encoding::any_in_page));
  }

 private:
  std::optional<uint32_t> word_at(uint64_t address) const {
    const Bytes bytes =
        code_.holds(address) ? code_.bytes.subspan(address - code_.address) : around_.image.bytes_at(address);
    return bytes.size() >= 4 ? std::optional(load<uint32_t>(bytes, 0)) : std::nullopt;
  }

  bool add_use(uint32_t word, uint32_t registers) {
    const auto low = low_bits(word, registers);
    if (low) references_.emplace_back(site_, page_ + *low, Encoding::page21, certainty_);
    return low.has_value();
  }

  // The registers that still hold the page after an instruction that is no branch.
  uint32_t after(uint32_t word, uint32_t registers) {
    if (move_register.matches(word) && (registers & register_at(word, 16)) != 0)
      return registers | register_at(word, 0);
    if (!memory_group.matches(word)) {
      const bool writes = immediate_group.matches(word) || register_group.matches(word) ||
                          vector_to_integer.matches(word) || lane_to_integer.matches(word) ||
                          read_system_register.matches(word);
      const bool only_compares = conditional_compare.matches(word);
      return writes && !only_compares ? registers & ~register_at(word, 0) : registers;
    }
    if (field(word, 26, 1) != 0) return registers;  // of vector registers
    const bool is_pair = access_pair.matches(word);
    const uint32_t moved = register_at(word, 0) | (is_pair ? register_at(word, 10) : 0);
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
    certainty_ = Certainty::possible;
    const size_t before = references_.size();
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
    return references_.size() > before;
  }

  const CodeRange& code_;
  const Surroundings& around_;
  std::vector<Reference>& references_;
  uint64_t site_ = 0;
  uint64_t page_ = 0;
  Certainty certainty_ = Certainty::sure;  // of the uses that are being looked for
  uint32_t doubtful_ = 0;                  // the registers that held the page where its way was lost
  bool is_spilled_ = false;
  std::vector<std::pair<uint64_t, uint32_t>> paths_;
  std::unordered_map<uint64_t, uint32_t> visited_;
};

}  // namespace

void scan_arm64_widely(const CodeRange& code, const Surroundings& around,
                       std::vector<Reference>& references) {
  PageFollower follower(code, around, references);
  for (uint64_t at = 0; at + 4 <= code.bytes.size(); at += 4) {
    const auto word = load<uint32_t>(code.bytes, at);
    if (!form_page.matches(word) && !form_address.matches(word)) continue;
    if (const auto page = page_formed(code.bytes, code.address, at))
      follower.follow(code.address + at, word, *page);
  }
}

}  // namespace tare
