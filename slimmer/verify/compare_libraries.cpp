#include "slimmer/verify/compare_libraries.h"

#include <algorithm>
#include <set>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/companions.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

void warn_of_signatures(const LibraryPair& pair, Comparison& comparison) {
  const Runner* runner = runtime_of(*pair.slim)->runner;
  if (runner == nullptr || runner->signature_export.empty()) return;
  const auto has_signatures = [&](const Library* library) {
    return exports(*library, runner->signature_export) || !exports(*library, runner->entry_point);
  };
  if (std::ranges::any_of(comparison.checks, &Check::passed) &&
      !(has_signatures(pair.original) && has_signatures(pair.slim))) {
    comparison.warnings.emplace_back(
        "one C API is too old for signatures, so only each model's main graph ran");
  }
}

void warn_of_slowness(Comparison& comparison) {
  if (comparison.original.abi != comparison.slim.abi) return;
  std::set<std::string> models;
  for (const Check& check : comparison.checks) {
    if (!check.is_clearly_slower() || !models.insert(check.model).second) continue;
    comparison.warnings.push_back(
        fmt::format("the slim library is {:.1f} times slower on {}{}; measure on a device",
                    1.0 * *check.slim_nanoseconds / *check.original_nanoseconds, check.model,
                    comparison.slim.emulated ? " under emulation" : ""));
  }
}

}  // namespace

Comparison compare_libraries(const LibraryPair& pair, const LibraryFile& original, const LibraryFile& slim,
                             const std::vector<ModelPair>& models, const RunPlan& plan) {
  const auto describe = [](const Library* each) {
    return VerifiedLibrary{each->path, each->abi, each->bytes};
  };
  Comparison comparison{runtime_of(*pair.slim)->name, describe(pair.original), describe(pair.slim)};
  plan.add_parts(models.size(), comparison, [&](size_t i, Comparison& part) {
    const ModelPair& model = models[i];
    if (model.original->runtime != nullptr && !has_part_in(*runtime_of(*pair.slim), *model.original)) return;
    check_model({*pair.original, original, *model.original, model.original_file},
                {*pair.slim, slim, *model.slim, model.slim_file}, plan, part);
  });
  if (comparison.checks.empty()) {
    comparison.checks.push_back(
        {.obstacle = Obstacle::beyond_tare, .message = "there is no model for this runtime"});
  }
  warn_of_signatures(pair, comparison);
  warn_of_slowness(comparison);
  return comparison;
}

void check_input_names(const VerifyRequest& request, const Verification& verification) {
  std::set<std::string> names;
  for (const Comparison& comparison : verification.comparisons) {
    for (const Check& check : comparison.checks) {
      for (const Tensor& input : check.inputs) names.insert(input.name);
    }
  }
  for (const GivenInput& given : request.job.inputs) {
    if (!names.contains(given.name))
      throw Error("no model has an input {}; there are: {}", given.name, join(names, ", "));
  }
}

}  // namespace tare
