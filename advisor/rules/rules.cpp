#include "advisor/rules/rules.h"

#include <algorithm>

#include "advisor/rules/op_rules.h"

namespace tare {
namespace {

// Within one severity, findings come in this order.
constexpr std::optional<Finding> (*runtime_rules[])(const RuntimeRuleInput&) = {
    damaged_library,
    unloadable_model,
    missing_op,
    missing_op_version,
    missing_op_type,
    possibly_missing_op,
    missing_delegate,
    missing_optimizer_op,
    custom_op,
    flex_op,
    missing_flex_library,
    flex_not_attached,
    flex_version_mismatch,
    unused_flex_library,
    more_models,
    unused_ops,
    unused_dtypes,
    unused_delegate,
    optional_parts,
    ops_unknown,
    kernels_unread,
    exported_kernels,
};

void run_runtime_rules(const RuleInput& input, std::vector<Finding>& findings) {
  const std::vector<Library>& libraries = input.inventory.libraries;
  std::vector<Needs> needs(libraries.size());
  for (size_t i = 0; i < libraries.size(); ++i) {
    if (libraries[i].runtime)
      needs[i] = find_needs(input.inventory, libraries[i].runtime->name, &libraries[i]);
  }
  for (const auto rule : runtime_rules) {
    for (size_t i = 0; i < libraries.size(); ++i) {
      if (!libraries[i].runtime) continue;
      auto finding =
          rule({input.inventory, libraries[i], *libraries[i].runtime, input.libraries[i], needs[i]});
      if (!finding) continue;
      finding->abi = libraries[i].abi;
      findings.push_back(std::move(*finding));
    }
  }
}

}  // namespace

std::vector<Finding> run_rules(const RuleInput& input) {
  std::vector<Finding> found;
  run_runtime_rules(input, found);
  std::ranges::move(tvm_findings(input.inventory), std::back_inserter(found));
  std::ranges::move(models_without_runtime(input.inventory), std::back_inserter(found));
  std::ranges::stable_sort(found, std::greater(), &Finding::severity);
  return found;
}

}  // namespace tare
