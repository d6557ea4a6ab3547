// An arm64 instruction is one word, so bit masks find the few that mention an address. Branches and `adr`
// carry theirs whole. Any other address is built in two steps: `adrp` puts a 4 KB page in a register, and a
// later `add`, load or store supplies the low 12 bits. So the scanner tracks which registers hold a page,
// forgets one when something else is written to it, and carries that knowledge along forward branches, since
// compilers hoist an `adrp` far above its uses.
#include <array>
#include <bit>

#include "analyzer/cpu/arm64/arm64.h"
#include "analyzer/cpu/arm64/patterns.h"

namespace tare {
namespace {

using namespace arm64;

constexpr unsigned stack_register = 31;

constexpr auto forms_address_by_top_byte = [] {
  std::array<uint8_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    for (const Pattern& pattern : {branch_group, form_page, form_address, load_literal})
      table[byte] |= (byte << 24 & pattern.mask) == pattern.bits ? 1 : 0;
  }
  return table;
}();

// Which registers hold a page, and its number.
struct Pages {
  uint32_t held = 0;
  std::array<uint32_t, 32> number;

  bool holds(unsigned reg) const { return (held >> reg) % 2 != 0; }
  uint64_t address(unsigned reg) const { return uint64_t{number[reg]} << 12; }
  void forget(unsigned reg) { held &= ~(1U << reg); }
  void set(unsigned reg, uint32_t page) {
    if (reg == stack_register) return;
    held |= 1U << reg;
    number[reg] = page;
  }
  void add_missing(const Pages& other) {
    for (uint32_t rest = other.held & ~held; rest != 0; rest &= rest - 1) {
      set(std::countr_zero(rest), other.number[std::countr_zero(rest)]);
    }
  }
};

class Scanner {
 public:
  Scanner(const CodeRange& code, std::vector<Reference>& references) : code_(code), references_(references) {}

  void scan() {
    const size_t count = code_.bytes.size() / 4;
    for (size_t index = 0; index < count; ++index) {
      if (!arrivals_.empty() && arrivals_[index] != 0) arrive(branch_pages_[arrivals_[index] - 1]);
      falls_through_ = true;
      const auto word = load<uint32_t>(code_.bytes, index * 4);
      if (!may_matter(word)) continue;
      here_ = code_.address + index * 4;
      if (memory_group.matches(word)) {
        scan_memory_access(word);
      } else if (immediate_group.matches(word)) {
        scan_immediate(word);
      } else if (branch_group.matches(word)) {
        scan_branch(word);
      } else if (move_register.matches(word) && pages_.holds(field(word, 16, 5))) {
        pages_.set(field(word, 0, 5), pages_.number[field(word, 16, 5)]);
      } else if (register_group.matches(word) || vector_to_integer.matches(word)) {
        pages_.forget(field(word, 0, 5));
      }
    }
  }

 private:
  // Most instructions form no address and touch no register with a page. One test without branches spares
  // them the several that the processor would mispredict.
  bool may_matter(uint32_t word) const {
    const uint32_t registers = 1U << field(word, 0, 5) | 1U << field(word, 5, 5) | 1U << field(word, 10, 5) |
                               1U << field(word, 16, 5);
    return ((registers & pages_.held) | forms_address_by_top_byte[word >> 24]) != 0;
  }

  void refer(uint64_t target, Encoding encoding) { references_.emplace_back(here_, target, encoding); }

  void arrive(const Pages& from_branch) {
    if (!falls_through_) pages_.held = 0;
    pages_.add_missing(from_branch);
  }

  void jump(int64_t words, Encoding encoding) {
    const uint64_t target = here_ + words * 4;
    if (code_.wants_jump_to(target)) refer(target, encoding);
    const uint64_t index = (target - code_.address) / 4;
    if (pages_.held == 0 || words <= 0 || index >= code_.bytes.size() / 4) return;
    arrivals_.resize(code_.bytes.size() / 4);
    if (arrivals_[index] != 0) return branch_pages_[arrivals_[index] - 1].add_missing(pages_);
    branch_pages_.push_back(pages_);
    arrivals_[index] = branch_pages_.size();
  }

  void scan_branch(uint32_t word) {
    if (branch_with_link.matches(word)) {
      refer(here_ + signed_field(word, 0, 26) * 4, Encoding::call26);
      pages_.held &= callee_saved;
    } else if (conditional_branch.matches(word) || branch_on_zero.matches(word)) {
      jump(signed_field(word, 5, 19), Encoding::jump19);
    } else if (branch_on_bit.matches(word)) {
      jump(signed_field(word, 5, 14), Encoding::jump14);
    } else if (call_to_register.matches(word)) {
      pages_.held &= callee_saved;
    } else if (branch.matches(word) || branch_to_register.matches(word)) {
      if (branch.matches(word)) jump(signed_field(word, 0, 26), Encoding::jump26);
      // What follows may be a switch case, a loop body or a catch block, which no forward branch announces.
      pages_.held &= callee_saved;
      falls_through_ = false;
    } else if (read_system_register.matches(word)) {
      pages_.forget(field(word, 0, 5));
    }
  }

  void scan_immediate(uint32_t word) {
    const unsigned target = field(word, 0, 5);
    const int64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
    if (form_page.matches(word)) return pages_.set(target, (here_ >> 12) + distance);
    if (form_address.matches(word)) {
      if (const auto page = page_formed(code_.bytes, code_.address, here_ - code_.address))
        return pages_.set(target, *page >> 12);
      refer(here_ + distance, Encoding::address21);
    } else if (add_low_bits.matches(word) && pages_.holds(field(word, 5, 5))) {
      refer(pages_.address(field(word, 5, 5)) + field(word, 10, 12), Encoding::low12);
    }
    pages_.forget(target);
  }

  void scan_memory_access(uint32_t word) {
    const unsigned base = field(word, 5, 5);
    const bool is_vector = field(word, 26, 1) != 0;
    const bool is_pair = access_pair.matches(word);
    bool is_load = field(word, 22, is_pair ? 1 : 2) != 0;
    if (load_literal.matches(word)) {
      refer(here_ + signed_field(word, 5, 19) * 4, Encoding::literal19);
      is_load = true;
    } else if (access_with_low_bits.matches(word) && pages_.holds(base)) {
      const unsigned scale = is_vector && field(word, 23, 1) != 0 ? 4 : field(word, 30, 2);
      refer(pages_.address(base) + (field(word, 10, 12) << scale), Encoding::low12);
    }
    // An epilogue's restores do not hold for the code placed after its `ret`.
    if (is_vector || !is_load || (is_pair && base == stack_register && field(word, 0, 5) >= 19)) return;
    pages_.forget(field(word, 0, 5));
    if (is_pair) pages_.forget(field(word, 10, 5));
  }

  const CodeRange& code_;
  std::vector<Reference>& references_;
  uint64_t here_ = 0;
  bool falls_through_ = true;
  Pages pages_{};
  std::vector<uint32_t> arrivals_;  // per instruction: 0, or 1 + an index into branch_pages_
  std::vector<Pages> branch_pages_;
};

}  // namespace

void scan_arm64(const CodeRange& code, std::vector<Reference>& references) {
  Scanner(code, references).scan();
}

}  // namespace tare
