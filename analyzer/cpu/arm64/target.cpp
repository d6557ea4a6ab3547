#include <capstone/capstone.h>

#include "analyzer/cpu/arm64/arm64.h"
#include "analyzer/cpu/arm64/patterns.h"

namespace tare {
namespace {

bool is_arm64_filler(uint32_t word) {
  return word == 0 || word == arm64::no_operation || word == 0xd4d4d4d4;
}

bool is_arm64_padding(Bytes bytes) {
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) {
    if (!is_arm64_filler(load<uint32_t>(bytes, at))) return false;
  }
  return true;
}

// The cases of a switch follow its `br`, so that does not count. A last call is one that never returns.
bool ends_arm64_flow(const CodeRange& code, const Surroundings& /*around*/) {
  for (size_t end = code.bytes.size() / 4 * 4; end > 0; end -= 4) {
    const auto word = load<uint32_t>(code.bytes, end - 4);
    if (word == arm64::no_operation) continue;
    return is_arm64_filler(word) || arm64::leave.matches(word) || arm64::leave_signed.matches(word) ||
           arm64::branch.matches(word) || arm64::branch_with_link.matches(word) ||
           arm64::breakpoint.matches(word);
  }
  return false;
}

// A switch takes the address of one of its cases, and jumps a few instructions later.
bool forms_arm64_switch_base(Bytes code) {
  for (uint64_t at = 4; at <= 16 && at + 4 <= code.size(); at += 4) {
    if (arm64::plain_branch_to_register.matches(load<uint32_t>(code, at))) return true;
  }
  return false;
}

// With -fpic, one adrp of the GOT serves loads from its first 32 KB.
bool loads_beyond_page(Bytes code) {
  constexpr Pattern load_far_word{0xffc00000, 0xf9400000};
  const auto word = load<uint32_t>(code, 0);
  return load_far_word.matches(word) && field(word, 10, 12) * 8 >= 4096;
}

std::optional<DirectCall> read_arm64_call(Bytes code, uint64_t address) {
  const auto word = load<uint32_t>(code, 0);
  if (!arm64::branch_with_link.matches(word)) return std::nullopt;
  return DirectCall{4, address + signed_field(word, 0, 26) * 4};
}

}  // namespace

constinit const Target arm64_target{
    .scan = scan_arm64,
    .scan_widely = scan_arm64_widely,
    .ends_flow = ends_arm64_flow,
    .is_padding = is_arm64_padding,
    .forms_switch_base = forms_arm64_switch_base,
    .leaves_relaxed_slots = true,
    .may_index_got = loads_beyond_page,
    .capstone_architecture = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_ARM,
    .lift = lift_arm64,
    .read_direct_call = read_arm64_call,
    .convention = arm64_convention,
    .skip_call = skip_arm64_call,
    .return_constant = arm64_returning,
    .tail_call = arm64_tail_call,
    .checked_call = arm64_checked_call,
    .direct_call = arm64_call,
    // bti c; cbz x3, .+12; mov w8, #-2; str w8, [x3]; mov x0, #0; ret
    .failing_function = {"\x5f\x24\x03\xd5\x63\0\0\xb4\x28\0\x80\x12\x68\0\0\xb9\0\0\x80\xd2\xc0\x03\x5f\xd6",
                         24},
    .settle_branch = settle_arm64_branch,
    .trap = 0};

}  // namespace tare
