// In 32-bit ARM code an address is a distance, loaded from a literal, to which the program counter is added.
// Each distance fits one such addition. Where the addition follows its load with nothing between that could
// change the register, the pair is sure. Every other addition is tried with every distance left over.
//
// Unwind records do not bound functions here, so a range may be only a part of one. Short branches
// and literal loads therefore count too, wherever in the range a halfword looks like one.
#include <algorithm>
#include <array>
#include <optional>

#include "analyzer/cpu/arm/arm.h"
#include "analyzer/cpu/arm/patterns.h"

namespace tare {
namespace {

// Those that can bring a distance into a register from elsewhere, or come between two paths.
constexpr Pattern narrow_load_from_stack{0xf800, 0x9800};
constexpr Pattern narrow_load{0xf800, 0x6800};
constexpr Pattern narrow_copy{0xffc0, 0x0000};          // movs
constexpr Pattern narrow_load_several{0xf800, 0xc800};  // ldm
constexpr Pattern narrow_pop{0xfe00, 0xbc00};
constexpr Pattern narrow_through_register{0xff00, 0x4700};  // bx, blx
constexpr Pattern narrow_push_return{0xff00, 0xb500};
constexpr Pattern wide_load{0xff700000, 0xf8500000};
constexpr Pattern wide_load_several{0xfe100000, 0xe8100000};  // ldm, ldrd, tbb
constexpr Pattern wide_copy{0xffef70f0, 0xea4f0000};
constexpr Pattern wide_branches{0xf8008000, 0xf0008000};
constexpr Pattern wide_pop_one{0xffffffff, 0xf85dfb04};  // ldr pc, [sp], #4
constexpr Pattern arm_load{0x0c100000, 0x04100000};
constexpr Pattern arm_copy{0x0fef0ff0, 0x01a00000};
constexpr Pattern arm_several_or_branch{0x0c000000, 0x08000000};
constexpr Pattern arm_load_pair{0x0e1000f0, 0x000000d0};

bool starts_wide(uint32_t half) {
  return half >= 0xe800;
}

// The share of words whose condition is "always" or "never", as nearly all ARM instructions' is.
double arm_share(const CodeRange& code) {
  if (code.address % 4 != 0 || code.bytes.size() < 4) return 0;
  size_t count = 0;
  for (size_t at = 3; at < code.bytes.size(); at += 4) count += code.bytes[at] >> 4 == 0xe ? 1 : 0;
  return 4.0 * static_cast<double>(count) / static_cast<double>(code.bytes.size());
}

class WideScanner {
 public:
  WideScanner(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references)
      : code_(code), around_(around), references_(references), is_literal_(code.bytes.size() / 2 + 1) {
    const auto& records = around.image.unwind_records;
    const auto after = std::ranges::upper_bound(records, code.address, {}, &UnwindRecord::address);
    if (after != records.begin()) record_start_ = std::prev(after)->address;
    if (after != records.end()) record_end_ = after->address;
  }

  // Where the instruction set is in doubt, the code is read in both.
  void read() {
    const bool seems_arm = looks_like_arm(code_.bytes, code_.address);
    if (!seems_arm || arm_share(code_) < 0.3) {
      pair_thumb();
      for (size_t at = 0; at + 2 <= code_.bytes.size(); at += 2) {
        if (!is_literal_[at / 2]) try_thumb_branch(at);
      }
    }
    if (seems_arm || arm_share(code_) > (code_.bytes.size() >= 32 ? 0.5 : 0.9)) {
      is_arm_ = true;
      for (size_t at = 0; at + 4 <= code_.bytes.size(); at += 4)
        read_arm(code_.address + at, load<uint32_t>(code_.bytes, at));
    }
    lose_all();
    for (const auto& [site, program_counter] : unpaired_) {
      for (const uint32_t distance : loose_) add(site, program_counter + distance, Encoding::arm_distance);
    }
  }

  bool ends_flow() const {
    size_t end = code_.bytes.size() / 2;
    while (end > 0 && (is_literal_[end - 1] || narrow::is_filler(half_at(2 * end - 2)))) --end;
    if (is_arm_) {
      const uint32_t word = end >= 2 ? half_at((end - 1) / 2 * 4) | half_at((end - 1) / 2 * 4 + 2) << 16 : 0;
      return arm::always.matches(word) &&
             (arm::branch.matches(word) || arm::branch_to_register.matches(word) ||
              arm::pop_program_counter.matches(word));
    }
    // The cases of a switch follow its table, and only that says how far they go.
    if (end == 0 || has_switch_) return false;
    const uint32_t last = half_at(2 * end - 2);
    const uint32_t word = end >= 2 ? half_at(2 * end - 4) << 16 | last : 0;
    return narrow::branch.matches(last) || narrow::branch_to_register.matches(last) ||
           narrow::pop_program_counter.matches(last) || wide::branch.matches(word) ||
           wide::call.matches(word) || wide::call_to_arm.matches(word) ||
           wide::pop_program_counter.matches(word) || wide_pop_one.matches(word);
  }

 private:
  uint32_t half_at(size_t at) const {
    return at + 2 <= code_.bytes.size() ? load<uint16_t>(code_.bytes, at) : 0;
  }

  void add(uint64_t site, uint32_t target, Encoding encoding) {
    references_.push_back(Reference::possible(site, target, encoding));
  }

  // No function crosses from one unwind record into another.
  void add_near(uint64_t site, uint32_t target) {
    if (!code_.holds(target) && target >= record_start_ && target < record_end_)
      add(site, target, Encoding::arm_jump);
  }

  void add_far(uint64_t site, uint32_t target) {
    const Bytes there = code_.holds(target) ? Bytes() : around_.image.bytes_at(target);
    if (there.size() < 2 || !around_.code.holds(target)) return;
    const auto first = load<uint16_t>(there, 0);
    if (around_.starts.contains(target) || narrow_push_return.matches(first) || first == 0xe92d) {
      add(site, target, Encoding::arm_jump);
    } else {
      add_near(site, target);
    }
  }

  void lose(unsigned reg) {
    if (pending_[reg]) loose_.push_back(*pending_[reg]);
    pending_[reg].reset();
  }
  void lose_all() {
    for (unsigned reg = 0; reg < pending_.size(); ++reg) lose(reg);
  }

  void mark_literal(uint64_t site, uint32_t address, unsigned size) {
    add_near(site, address);
    for (uint32_t half = address; address > site && half < address + size && code_.holds(half); half += 2)
      is_literal_[(half - code_.address) / 2] = true;
  }

  void load_literal(uint64_t site, unsigned reg, uint32_t address) {
    lose(reg);
    mark_literal(site, address, 4);
    if (const Bytes literal = around_.image.bytes_at(address); literal.size() >= 4)
      pending_[reg] = load<uint32_t>(literal, 0);
  }

  void move_half(unsigned reg, uint32_t half, bool is_high) {
    lose(reg);
    if (is_high) pending_[reg] = half << 16 | low_halves_[reg];
    if (!is_high) low_halves_[reg] = half;
  }

  void add_program_counter(uint64_t site, unsigned reg, uint32_t program_counter) {
    if (pending_[reg]) add(site, program_counter + *pending_[reg], Encoding::arm_distance);
    if (!pending_[reg]) unpaired_.emplace_back(site, program_counter);
    pending_[reg].reset();
  }

  void pair_narrow(uint32_t site, uint32_t half) {
    const unsigned any_register = field(half, 7, 1) * 8 + field(half, 0, 3);
    const uint32_t literal = ((site + 4) & ~3U) + field(half, 0, 8) * 4;
    if (narrow::load_literal.matches(half)) return load_literal(site, field(half, 8, 3), literal);
    if (narrow::form_address.matches(half)) return add_near(site, literal);
    if (narrow::add_program_counter.matches(half)) return add_program_counter(site, any_register, site + 4);
    has_switch_ |= narrow::move_register.matches(half) && any_register == 15;
    if (narrow::move_register.matches(half)) return lose(any_register);
    if (narrow_load_from_stack.matches(half)) return lose(field(half, 8, 3));
    if (narrow_load.matches(half) || narrow_copy.matches(half)) return lose(field(half, 0, 3));
    if (narrow::branch.matches(half) || narrow_through_register.matches(half) || narrow_pop.matches(half) ||
        narrow_load_several.matches(half)) {
      lose_all();
    }
  }

  void pair_wide(uint32_t site, uint32_t word) {
    const uint32_t aligned = (site + 4) & ~3U;
    has_switch_ |= wide::table_branch.matches(word);
    if (wide::load_literal.matches(word)) {
      load_literal(site, field(word, 12, 4), literal_address(word, aligned, field(word, 0, 12)));
    } else if (wide::load_float_literal.matches(word)) {
      mark_literal(site, literal_address(word, aligned, field(word, 0, 8) * 4), 4 + 4 * field(word, 8, 1));
    } else if (wide::form_address.matches(word)) {
      add_near(site, aligned + wide::twelve_bits(word));
    } else if (wide::move_low_half.matches(word) || wide::move_high_half.matches(word)) {
      move_half(field(word, 8, 4), field(word, 16, 4) << 12 | wide::twelve_bits(word),
                wide::move_high_half.matches(word));
    } else if (wide_load.matches(word) || wide_copy.matches(word)) {
      lose(field(word, wide_load.matches(word) ? 12 : 8, 4));
    } else if (wide_load_several.matches(word) || wide_branches.matches(word)) {
      lose_all();
    }
  }

  void pair_thumb() {
    for (size_t at = 0; at + 2 <= code_.bytes.size(); at += 2) {
      if (is_literal_[at / 2]) continue;
      const uint32_t first = half_at(at);
      if (!starts_wide(first)) {
        pair_narrow(code_.address + at, first);
        continue;
      }
      pair_wide(code_.address + at, first << 16 | half_at(at + 2));
      at += 2;
    }
  }

  void try_thumb_branch(size_t at) {
    const uint32_t site = code_.address + at;
    const uint32_t half = half_at(at);
    const uint32_t word = half << 16 | half_at(at + 2);
    if (wide::call.matches(word) || wide::branch.matches(word)) {
      add_far(site, site + 4 + wide::branch_distance(word));
    } else if (wide::call_to_arm.matches(word)) {
      add_far(site, ((site + 4) & ~3U) + wide::branch_distance(word));
    } else if (wide::conditional_branch.matches(word) && field(word, 23, 3) != 7) {
      add_far(site, site + 4 + wide::conditional_distance(word));
    } else if (narrow::branch.matches(half)) {
      add_near(site, site + 4 + signed_field(half, 0, 11) * 2);
    } else if (narrow::conditional_branch.matches(half) && field(half, 9, 3) != 7 &&
               !narrow::is_filler(half)) {
      add_near(site, site + 4 + signed_field(half, 0, 8) * 2);
    } else if (narrow::branch_on_zero.matches(half)) {
      add_near(site, site + 4 + field(half, 9, 1) * 64 + field(half, 3, 5) * 2);
    }
  }

  void read_arm(uint32_t site, uint32_t word) {
    const uint32_t program_counter = site + 8;
    const uint32_t target = program_counter + signed_field(word, 0, 24) * 4;
    if (arm::call_to_thumb.matches(word)) add_far(site, target + field(word, 24, 1) * 2);
    if (arm::unconditional_group.matches(word)) return;
    if (arm::call.matches(word) || arm::branch.matches(word)) add_far(site, target);
    if (arm::load_literal.matches(word)) {
      load_literal(site, field(word, 12, 4), literal_address(word, program_counter, field(word, 0, 12)));
    } else if (arm::load_float_literal.matches(word)) {
      mark_literal(site, literal_address(word, program_counter, field(word, 0, 8) * 4),
                   4 + 4 * field(word, 8, 1));
    } else if (arm::add_program_counter.matches(word) || arm::load_from_program_counter.matches(word)) {
      add_program_counter(site, field(word, 0, 4), program_counter);
    } else if (arm::add_to_program_counter.matches(word)) {
      add_program_counter(site, field(word, 16, 4), program_counter);
    } else if (arm::move_low_half.matches(word) || arm::move_high_half.matches(word)) {
      move_half(field(word, 12, 4), field(word, 16, 4) << 12 | field(word, 0, 12),
                arm::move_high_half.matches(word));
    } else if (arm_load.matches(word) || arm_copy.matches(word)) {
      lose(field(word, 12, 4));
    } else if (arm_several_or_branch.matches(word) || arm_load_pair.matches(word)) {
      lose_all();
    }
  }

  const CodeRange& code_;
  const Surroundings& around_;
  std::vector<Reference>& references_;
  std::vector<bool> is_literal_;  // per halfword
  uint64_t record_start_ = 0;
  uint64_t record_end_ = UINT64_MAX;
  std::array<std::optional<uint32_t>, 16> pending_;  // per register: a distance that was just loaded
  std::array<uint32_t, 16> low_halves_{};
  std::vector<uint32_t> loose_;
  std::vector<std::pair<uint64_t, uint32_t>> unpaired_;  // an addition's site, and the program counter there
  bool is_arm_ = false;
  bool has_switch_ = false;
};

}  // namespace

void scan_arm_widely(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references) {
  WideScanner(code, around, references).read();
}

bool ends_arm_flow(const CodeRange& code, const Surroundings& around) {
  std::vector<Reference> unused;
  WideScanner scanner(code, around, unused);
  scanner.read();
  return scanner.ends_flow();
}

}  // namespace tare
