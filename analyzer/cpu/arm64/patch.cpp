#include "analyzer/cpu/arm64/arm64.h"
#include "analyzer/cpu/arm64/patterns.h"

namespace tare {

std::string_view skip_arm64_call(Bytes code, uint64_t /*site*/) {
  constexpr std::string_view nop = "\x1f\x20\x03\xd5", ret = "\xc0\x03\x5f\xd6";
  constexpr InstructionPatch replacements[] = {{arm64::branch_with_link, nop},
                                               {arm64::plain_call_to_register, nop},
                                               {arm64::branch, ret},
                                               {arm64::plain_branch_to_register, ret}};
  return replacement_for(code, replacements);
}

}  // namespace tare
