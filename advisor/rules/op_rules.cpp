#include "advisor/rules/op_rules.h"

#include <algorithm>

namespace tare {

std::vector<Claim> claim_on_library(const RuntimeRuleInput& input, Claim::Part part, const Saving& saving) {
  const std::vector<Entry>& entries = input.inventory.entries;
  const auto entry = std::ranges::find_if(entries, [&](const Entry& each) {
    return each.input == input.library.input && each.path == input.library.path;
  });
  if (entry == entries.end()) return {};
  return {
      {static_cast<size_t>(entry - entries.begin()), part, saving.bytes, saving.download_bytes.value_or(0)}};
}

}  // namespace tare
