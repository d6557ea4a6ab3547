#include "advisor/savings/library_advice.h"

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/needs.h"
#include "advisor/savings/ladder.h"
#include "advisor/savings/live_exports.h"
#include "advisor/savings/optional_parts.h"
#include "advisor/savings/prune_offer.h"
#include "advisor/savings/saving_rules.h"
#include "advisor/savings/savings.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

// The forecasts that reachability can predict. Type limits are one only where types have kernels of their
// own.
std::vector<Forecast> forecast_kernels(const Library& library, const Needs& needs, const Coverage& coverage,
                                       KernelPrices& prices, Workers& workers) {
  std::vector<Forecast> ladder;
  Removal earlier;
  std::optional<uint64_t> download = library.download_bytes;
  const auto climb = [&](const char* lever, Removal removal, Basis basis) {
    if (download) download = download_after(library, removal, earlier, *download, workers);
    ladder.push_back({lever, library.bytes - removal.bytes, download, basis});
    earlier = std::move(removal);
  };
  climb("ops", prices.remove_all_but(coverage.kept_by_ops), Basis::predicted);
  if (coverage.kept_by_types != coverage.kept_by_ops) {
    climb("dtypes", prices.remove_all_but(coverage.kept_by_types), Basis::predicted);
  } else if (const auto remove_types = saving_rules(library).remove_types) {
    Removal removal = earlier;
    if (const auto basis = remove_types(library, needs, removal)) climb("dtypes", std::move(removal), *basis);
  }
  return ladder;
}

size_t count_exported_kernels(const Library& library, const Coverage& coverage,
                              const std::vector<uint32_t>& exports) {
  // The resolver calls an exported Register_X or, where that was inlined, points at its variable.
  const Program& program = *library.program;
  std::vector<uint32_t> exposed = exports;
  for (const uint32_t atom : exports) {
    const auto references = program.uses[atom];
    const bool is_getter = std::ranges::count_if(references, [&](uint32_t each) {
                             return program.atoms[each].owner != atom;
                           }) == 1;
    if (is_getter) exposed.insert(exposed.end(), references.begin(), references.end());
  }
  exposed = sorted_set(std::move(exposed));
  const auto leads_to_export = [&](const Edge& edge) {
    return std::ranges::binary_search(exposed, behind_stub(program, edge.to));
  };
  size_t count = 0;
  for (size_t i = 0; i < coverage.kept_by_ops.size(); ++i) {
    if (!coverage.kept_by_ops[i] &&
        std::ranges::any_of(library.runtime->registrations[i].removable.edges, leads_to_export))
      ++count;
  }
  return count;
}

}  // namespace

std::optional<Saving> saving_of(const Library& library, const LibraryAdvice& advice) {
  if (advice.ladder.empty()) return std::nullopt;
  return saving_at(library, advice.ladder.front());
}

LibraryAdvice advise_library(const Inventory& inventory, const Library& library, Workers& workers,
                             std::optional<int> min_sdk) {
  LibraryAdvice advice;
  if (!library.runtime || library.is_stray()) return advice;
  advice.coverage = cover(inventory, library);
  const auto& registrations = library.runtime->registrations;
  if (!library.program || registrations.empty()) return advice;

  const std::vector<uint32_t> exports = live_exports(inventory, library);
  const Coverage& coverage = advice.coverage;
  const Needs needs = find_needs(inventory, library);
  // A guest with no use at all should go whole, which its own rule says.
  const bool is_needless = library.runtime->definition->host != nullptr && coverage.known &&
                           needs.ops.empty() && !library.runtime->embedded;
  uint64_t all_kernels = 0;
  const auto price_parts = [&] {
    advice.optional_parts = price_optional_parts(
        inventory, library, exports, coverage.known ? coverage.kept_by_types : std::vector<bool>(), workers);
    std::ranges::copy_if(
        advice.optional_parts, std::back_inserter(advice.prunable_parts),
        [&](const OptionalPart& part) { return part.can_be_pruned && can_drop_part(library, part.name); });
    std::erase_if(advice.optional_parts, [](const OptionalPart& part) { return part.is_linked; });
  };
  const auto price_ops = [&] {
    KernelPrices prices(library, exports);
    advice.op_costs = prices.costs(coverage.ops);
    if (!coverage.known || is_needless || !need_rules(*library.runtime).has_op_list) return;
    // A rebuild must add what is missing, and code that is not there cannot be weighed.
    if (std::ranges::any_of(coverage.missing, &MissingOp::certain)) return;
    advice.ladder = forecast_kernels(library, needs, coverage, prices, workers);
    all_kernels = prices.remove_all_but(std::vector<bool>(registrations.size())).bytes;
  };
  const auto price_prune = [&] {
    if (is_needless) return;
    advice.pruning = price_pruning(inventory, library, needs, coverage,
                                   oldest_loader(inventory, library, min_sdk), workers);
  };
  workers.for_each(3, [&](size_t task) {
    task == 0 ? price_parts() : task == 1 ? price_ops() : price_prune();
  });
  if (advice.ladder.empty()) return advice;

  const uint64_t saved = library.bytes - advice.ladder.front().bytes_after;
  extend_ladder(advice.ladder, library, needs, all_kernels - saved, advice.optional_parts);
  advice.exported_kernels_kept = count_exported_kernels(library, advice.coverage, exports);
  return advice;
}

}  // namespace tare
