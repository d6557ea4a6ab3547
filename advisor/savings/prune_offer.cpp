#include "advisor/savings/prune_offer.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/savings/relink_price.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"

namespace tare {

bool is_prunable_runtime(const Library& library) {
  return saving_rules(library).can_be_pruned;
}

std::optional<std::string> prune_obstacle(const Library& library, const Coverage& coverage) {
  const Image& image = *library.image;
  if (library.is_stray())
    return "it is built for desktop Linux, and will not load; package the Android build";
  if (!image.damage.empty()) return image.damage.front();
  if (!library.program || library.runtime->registrations.empty()) return "its kernels could not be read";
  if (auto obstacle = rewrite_obstacle(*library.program)) return obstacle;
  if (!library.runtime->complete) return "some of the code that registers its kernels could not be read";
  std::vector<std::string> missing;
  for (const MissingOp& each : coverage.missing) {
    if (each.certain) missing.push_back(display_name(each.op));
  }
  if (missing.empty()) return std::nullopt;
  return fmt::format("it already lacks {}, which a model needs; {}", join_some(missing, 4),
                     read_prune_note(image) ? "prune the original library instead" : "see tare audit");
}

int oldest_loader(const Inventory& inventory, const Library& library, std::optional<int> asked) {
  const Input& input = inventory.inputs[library.input];
  // An AAR's minSdk is only the least that an app using it may have.
  const bool takes_asked = input.kind == InputKind::aar ? asked > input.min_sdk : !input.min_sdk;
  return library.android ? (takes_asked ? asked : input.min_sdk).value_or(0) : 0;
}

std::optional<Saving> price_pruning(const Inventory& inventory, const Library& library, const Needs& needs,
                                    const Coverage& coverage, int min_sdk, Workers& workers) {
  if (!is_prunable_runtime(library) || !coverage.known || prune_obstacle(library, coverage))
    return std::nullopt;
  const PrunePlan plan = plan_pruning(inventory, library, needs, coverage);
  if (!plan.changes_anything()) return std::nullopt;
  return price_relinking(library, plan.cuts, min_sdk, workers);
}

Forecast after_pruning(const Library& library, const Saving& saving) {
  Forecast after{"prune", library.bytes - saving.bytes};
  if (library.download_bytes && saving.download_bytes)
    after.download_bytes_after = *library.download_bytes - *saving.download_bytes;
  return after;
}

}  // namespace tare
