#include <capstone/capstone.h>

#include <bit>

#include "analyzer/cpu/arm/arm.h"
#include "analyzer/cpu/arm/patterns.h"

namespace tare {
namespace {

bool is_arm_padding(Bytes bytes) {
  for (size_t at = 0; at + 2 <= bytes.size(); at += 2) {
    if (!narrow::is_filler(load<uint16_t>(bytes, at))) return false;
  }
  return true;
}

uint64_t arm_pointer_to(Bytes code, uint64_t address) {
  return looks_like_arm(code, address) ? address : address | 1;
}

std::optional<DirectCall> read_thumb_call(Bytes code, uint64_t address) {
  const uint32_t halves = std::rotl(load<uint32_t>(code, 0), 16);
  const uint64_t distance = 4 + wide::branch_distance(halves);
  if (address % 2 != 0 && wide::call.matches(halves)) return DirectCall{4, address + distance};
  if (address % 2 != 0 && wide::call_to_arm.matches(halves)) return DirectCall{4, address / 4 * 4 + distance};
  return std::nullopt;
}

}  // namespace

constinit const Target arm_target{.pointer_size = 4,
                                  .scan = scan_arm,
                                  .scan_widely = scan_arm_widely,
                                  .ends_flow = ends_arm_flow,
                                  .is_padding = is_arm_padding,
                                  .pointer_to = arm_pointer_to,
                                  .has_arm_unwind_tables = true,
                                  .may_index_got = [](Bytes) { return true; },
                                  .capstone_architecture = CS_ARCH_ARM,
                                  .capstone_mode = CS_MODE_ARM,
                                  .capstone_thumb_mode = CS_MODE_THUMB,
                                  .lift = lift_arm,
                                  .read_direct_call = read_thumb_call,
                                  .convention = arm_convention,
                                  .skip_call = skip_arm_call,
                                  .return_constant = arm_returning,
                                  .tail_call = thumb_tail_call,
                                  // As one instruction it is `udf`; as Thumb, `udf` and a branch to the next.
                                  .trap = 0xe7ffdefe,
                                  .last_trap_byte = 0xde};

}  // namespace tare
