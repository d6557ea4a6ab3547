#include "advisor/rules/rules.h"

#include <algorithm>

#include "advisor/rules/op_rules.h"

namespace tare {
namespace {

// Within one severity, findings come in this order, before those of each runtime's own rules.
constexpr LibraryRule library_rules[] = {
    damaged_library,     unloadable_model, missing_op,      missing_op_version, missing_op_type,
    possibly_missing_op, custom_op,        more_models,     unused_ops,         optional_parts,
    ops_unknown,         kernels_unread,   exported_kernels};

void run_runtime_rules(const RuleInput& input, std::vector<Finding>& findings) {
  const std::vector<Library>& libraries = input.inventory.libraries;
  std::vector<Needs> needs(libraries.size());
  for (size_t i = 0; i < libraries.size(); ++i) {
    if (libraries[i].runtime) needs[i] = find_needs(input.inventory, libraries[i]);
  }
  // `only` is null for a rule about every runtime.
  const auto run = [&](std::span<const LibraryRule> rules, const Runtime* only) {
    for (const LibraryRule rule : rules) {
      for (size_t i = 0; i < libraries.size(); ++i) {
        if (!libraries[i].runtime || libraries[i].is_stray() ||
            (only != nullptr && !libraries[i].holds(*only)))
          continue;
        auto finding =
            rule({input.inventory, libraries[i], *libraries[i].runtime, input.libraries[i], needs[i]});
        if (!finding) continue;
        finding->abi = libraries[i].abi;
        findings.push_back(std::move(*finding));
      }
    }
  };
  run(library_rules, nullptr);
  for (const Runtime* runtime : known_runtimes()) {
    if (runtime->rules == nullptr) continue;
    run(runtime->rules->for_host, runtime->host);
    run(runtime->rules->for_library, runtime);
    if (runtime->rules->for_inputs != nullptr)
      std::ranges::move(runtime->rules->for_inputs(input.inventory), std::back_inserter(findings));
  }
}

}  // namespace

std::vector<Finding> run_rules(const RuleInput& input) {
  std::vector<Finding> found;
  run_runtime_rules(input, found);
  std::ranges::move(models_without_runtime(input.inventory), std::back_inserter(found));
  std::ranges::move(unmapped_runtimes(input.inventory), std::back_inserter(found));
  std::ranges::stable_sort(found, std::greater(), &Finding::severity);
  return found;
}

}  // namespace tare
