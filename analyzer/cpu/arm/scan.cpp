// 32-bit ARM code mixes two instruction sets, ARM and Thumb, and keeps constants among the instructions.
//
// An address is built in two steps: a register gets a distance, from a nearby constant (a "literal") or from
// two 16-bit halves, and the program counter is then added to it. So the scanner remembers each register's
// last distance. It also notes where the literals and switch tables lie, and steps over them, since read as
// instructions they would give false calls. At the start of each function it judges which set that is in.
#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "analyzer/cpu/arm/arm.h"
#include "analyzer/cpu/arm/patterns.h"

namespace tare {
namespace {

constexpr uint32_t vector_constant_size = 16;

class Scanner {
 public:
  Scanner(const CodeRange& code, std::vector<Reference>& references)
      : code_(code), references_(references), is_data_(code.bytes.size() / 2) {}

  void scan() {
    bool is_arm = false;
    for (size_t offset = 0; offset + 2 <= code_.bytes.size();) {
      here_ = code_.address + offset;
      if (is_data_[offset / 2]) {
        offset += 2;
        continue;
      }
      if (has_left_ && here_ > furthest_branch_) is_arm = looks_like_arm(code_.bytes.subspan(offset), here_);
      const uint32_t first = load<uint16_t>(code_.bytes, offset);
      const bool is_wide = is_arm || first >= 0xe800;
      if (is_wide && offset + 4 > code_.bytes.size()) return;
      const bool is_padding = !is_arm && has_left_ && (first == 0xbf00 || first == 0xd4d4 || first == 0);
      const uint32_t second = is_wide ? load<uint16_t>(code_.bytes, offset + 2) : 0;
      const bool leaves = is_arm    ? scan_arm(second << 16 | first)
                          : is_wide ? scan_wide(first << 16 | second)
                                    : scan_narrow(first);
      has_left_ = is_padding || (leaves && conditional_ == 0);
      if (conditional_ > 0) --conditional_;
      offset += is_wide ? 4 : 2;
    }
  }

 private:
  void refer(uint32_t target, Encoding encoding) { references_.emplace_back(here_, target, encoding); }

  void jump(uint32_t target, bool is_conditional) {
    if (is_conditional)
      furthest_branch_ =
          std::max(furthest_branch_, std::min<uint64_t>(target, code_.address + code_.bytes.size() - 1));
    if (!is_conditional || target - code_.address >= code_.bytes.size()) refer(target, Encoding::arm_jump);
  }

  void mark_data(uint64_t address, uint64_t size) {
    if (address <= here_) return;
    for (uint64_t half = (address - code_.address) / 2; size > 0 && half < is_data_.size(); size -= 2)
      is_data_[half++] = true;
  }

  void load_literal(unsigned target, uint32_t address) {
    mark_data(address, 4);
    const uint64_t offset = address - code_.address;
    const bool is_inside = offset < code_.bytes.size() && offset + 4 <= code_.bytes.size();
    distances_[target] = is_inside ? std::optional(load<uint32_t>(code_.bytes, offset)) : std::nullopt;
  }

  void mark_float_literal(uint32_t word, uint32_t base) {
    mark_data(literal_address(word, base, field(word, 0, 8) * 4), field(word, 8, 1) != 0 ? 8 : 4);
  }

  void add_program_counter(unsigned source, uint32_t program_counter) {
    if (distances_[source]) refer(program_counter + *distances_[source], Encoding::arm_distance);
  }

  void move_half(unsigned target, uint32_t half, bool is_high) {
    distances_[target] = is_high ? half << 16 | (distances_[target].value_or(0) & 0xffff) : half;
  }

  // The table follows the instruction, and ends where its nearest case begins.
  void skip_switch_table(bool has_halfwords) {
    const uint64_t start = here_ + 4 - code_.address;
    uint64_t size = code_.bytes.size() - std::min<uint64_t>(start, code_.bytes.size());
    for (uint64_t at = 0; at + 2 <= size; at += has_halfwords ? 2 : 1) {
      const uint64_t distance =
          2 * (has_halfwords ? load<uint16_t>(code_.bytes, start + at) : code_.bytes[start + at]);
      if (distance > at) size = std::min(size, distance);
      furthest_branch_ = std::max(furthest_branch_, here_ + 4 + distance);
    }
    mark_data(here_ + 4, size / 2 * 2);
  }

  // Each returns whether control cannot go on to the next instruction.
  bool scan_narrow(uint32_t half) {
    const uint32_t program_counter = here_ + 4;
    const unsigned wide_register = field(half, 7, 1) * 8 + field(half, 0, 3);
    if (narrow::load_literal.matches(half)) {
      load_literal(field(half, 8, 3), (program_counter & ~3U) + field(half, 0, 8) * 4);
    } else if (narrow::add_program_counter.matches(half)) {
      add_program_counter(wide_register, program_counter);
    } else if (narrow::move_register.matches(half)) {
      distances_[wide_register] = distances_[field(half, 3, 4)];
    } else if (narrow::form_address.matches(half)) {
      mark_data((program_counter & ~3U) + field(half, 0, 8) * 4, vector_constant_size);
    } else if (narrow::branch.matches(half)) {
      jump(program_counter + signed_field(half, 0, 11) * 2, false);
      return true;
    } else if (narrow::conditional_branch.matches(half) && field(half, 9, 3) != 7) {
      jump(program_counter + signed_field(half, 0, 8) * 2, true);
    } else if (narrow::branch_on_zero.matches(half)) {
      jump(program_counter + field(half, 9, 1) * 64 + field(half, 3, 5) * 2, true);
    } else if (narrow::if_then.matches(half) && field(half, 0, 4) != 0) {
      conditional_ = 5 - std::countr_zero(half);
    }
    return narrow::branch_to_register.matches(half) || narrow::pop_program_counter.matches(half);
  }

  bool scan_wide(uint32_t word) {
    const uint32_t program_counter = here_ + 4;
    const uint32_t aligned = program_counter & ~3U;
    const int64_t distance = wide::branch_distance(word);
    const uint32_t twelve_bits = wide::twelve_bits(word);
    if (wide::call.matches(word)) {
      refer(program_counter + distance, Encoding::arm_call);
    } else if (wide::call_to_arm.matches(word)) {
      refer(aligned + distance, Encoding::arm_call);
    } else if (wide::branch.matches(word)) {
      jump(program_counter + distance, false);
      return true;
    } else if (wide::conditional_branch.matches(word) && field(word, 23, 3) != 7) {
      jump(program_counter + wide::conditional_distance(word), true);
    } else if (wide::load_literal.matches(word)) {
      load_literal(field(word, 12, 4), literal_address(word, aligned, field(word, 0, 12)));
    } else if (wide::load_float_literal.matches(word)) {
      mark_float_literal(word, aligned);
    } else if (wide::form_address.matches(word)) {
      mark_data(aligned + twelve_bits, vector_constant_size);
    } else if (wide::move_low_half.matches(word) || wide::move_high_half.matches(word)) {
      move_half(field(word, 8, 4), field(word, 16, 4) << 12 | twelve_bits,
                wide::move_high_half.matches(word));
    } else if (wide::table_branch.matches(word)) {
      skip_switch_table(field(word, 4, 1) != 0);
    }
    return wide::pop_program_counter.matches(word);
  }

  bool scan_arm(uint32_t word) {
    const uint32_t program_counter = here_ + 8;
    const uint32_t target = program_counter + signed_field(word, 0, 24) * 4;
    const uint32_t rotated = std::rotr(field(word, 0, 8), 2 * static_cast<int>(field(word, 8, 4)));
    if (arm::call_to_thumb.matches(word)) refer(target + field(word, 24, 1) * 2, Encoding::arm_call);
    if (arm::unconditional_group.matches(word)) return false;
    if (arm::call.matches(word)) {
      refer(target, Encoding::arm_call);
    } else if (arm::branch.matches(word)) {
      jump(target, !arm::always.matches(word));
      return arm::always.matches(word);
    } else if (arm::load_literal.matches(word)) {
      load_literal(field(word, 12, 4), literal_address(word, program_counter, field(word, 0, 12)));
    } else if (arm::load_float_literal.matches(word)) {
      mark_float_literal(word, program_counter);
    } else if (arm::add_program_counter.matches(word) || arm::load_from_program_counter.matches(word)) {
      add_program_counter(field(word, 0, 4), program_counter);
    } else if (arm::add_to_program_counter.matches(word)) {
      add_program_counter(field(word, 16, 4), program_counter);
    } else if (arm::move_low_half.matches(word) || arm::move_high_half.matches(word)) {
      move_half(field(word, 12, 4), field(word, 16, 4) << 12 | field(word, 0, 12),
                arm::move_high_half.matches(word));
    } else if (arm::stub_first.matches(word) || arm::stub_second.matches(word)) {
      stub_slot_ = (arm::stub_first.matches(word) ? program_counter : stub_slot_) + rotated;
    } else if (arm::stub_jump.matches(word)) {
      refer(stub_slot_ + field(word, 0, 12), Encoding::arm_distance);
    }
    return arm::branch_to_register.matches(word) || arm::pop_program_counter.matches(word);
  }

  const CodeRange& code_;
  std::vector<Reference>& references_;
  std::vector<bool> is_data_;  // per halfword
  std::array<std::optional<uint32_t>, 16> distances_;
  uint64_t here_ = 0;
  uint64_t furthest_branch_ = 0;  // the function goes on at least this far
  uint32_t stub_slot_ = 0;
  int conditional_ = 0;  // how many instructions an `it` still governs, itself included
  bool has_left_ = true;
};

}  // namespace

// Nearly every ARM instruction has the condition "always" in its top four bits, which Thumb code has there by
// chance only.
bool looks_like_arm(Bytes code, uint64_t address) {
  if (address % 4 != 0 || code.size() < 4) return false;
  const auto first = load<uint32_t>(code, 0);
  if (arm::branch_to_register.matches(first)) return true;
  size_t words = 0;
  size_t likely = 0;
  size_t unconditional = 0;
  for (; words < 4 && 4 * words + 4 <= code.size(); ++words) {
    const auto word = load<uint32_t>(code, 4 * words);
    if (arm::branch_to_register.matches(word)) return true;
    unconditional += arm::always.matches(word) ? 1 : 0;
    // Thumb's own push, and its wide instructions out of step, would start with 0xe8 or more.
    likely += field(word, 24, 8) >= 0xe0 && field(word, 24, 8) <= 0xe5 ? 1 : 0;
  }
  constexpr Pattern push{0xffff0000, 0xe92d0000};
  return push.matches(first)
             ? likely >= 1
             : arm::always.matches(first) && (2 * likely > words || (likely >= 2 && unconditional == words));
}

void scan_arm(const CodeRange& code, std::vector<Reference>& references) {
  Scanner(code, references).scan();
}

}  // namespace tare
