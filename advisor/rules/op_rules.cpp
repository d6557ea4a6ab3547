#include "advisor/rules/op_rules.h"

#include <fmt/core.h>
#include <algorithm>
#include "analyzer/support/text.h"

namespace tare {

std::vector<Claim> claim_on(const Inventory& inventory, const Library& library, Claim::Part part,
                            const Saving& saving) {
  const std::vector<Entry>& entries = inventory.entries;
  const auto entry = std::ranges::find_if(
      entries, [&](const Entry& each) { return each.input == library.input && each.path == library.path; });
  if (entry == entries.end()) return {};
  return {
      {static_cast<size_t>(entry - entries.begin()), part, saving.bytes, saving.download_bytes.value_or(0)}};
}

std::string smaller_by(const Saving& saving) {
  const std::string download =
      saving.download_bytes ? fmt::format(" ({} to download)", human_size(*saving.download_bytes)) : "";
  return fmt::format("{} smaller{}", human_size(saving.bytes), download);
}

}  // namespace tare
