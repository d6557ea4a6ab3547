// An ExecuTorch model is compiled for its delegates ahead of time. It cannot do without one, or use another.
#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/neighbours.h"
#include "advisor/rules/op_rules.h"
#include "analyzer/ml/clues.h"
#include "analyzer/support/text.h"
#include "runtimes/executorch/runtime.h"

namespace tare {
namespace {

std::optional<Finding> missing_delegate(const RuntimeRuleInput& input) {
  if (input.runtime.features.contains(feature::add_on)) return std::nullopt;
  std::vector<const Library*> libraries = neighbours_of(input.inventory, input.library);
  libraries.push_back(&input.library);
  std::vector<std::string> faults;
  for (const Model* model : input.needs.models) {
    for (const std::string& delegate : model->delegates) {
      // Whatever registers it holds its name, however it does so.
      const std::string name = delegate + '\0';
      if (std::ranges::none_of(libraries,
                               [&](const Library* each) { return has_text(*each->image, {name}); }))
        faults.push_back(
            fmt::format("{} will not load: no library has its delegate {}", model->path, delegate));
    }
  }
  if (faults.empty()) return std::nullopt;
  return Finding{
      "missing-delegate", Severity::error, input.library.path, join(faults, "; "),
      "Ship a build of ExecuTorch with that backend, or export the model for one that the library has."};
}

std::optional<Finding> unused_delegate(const RuntimeRuleInput& input) {
  // A list of ops says nothing of delegates.
  const auto is_list = [](const Model* model) { return model->is_op_list(); };
  if (!input.needs.known || std::ranges::any_of(input.needs.models, is_list)) return std::nullopt;
  std::set<std::string> unused = input.runtime.delegates;
  for (const Model* model : input.needs.models)
    std::erase_if(unused, [&](const std::string& delegate) { return model->delegates.contains(delegate); });
  if (unused.empty()) return std::nullopt;
  return Finding{"unused-delegate", Severity::warning, input.library.path,
                 fmt::format("No model was exported for {}, so it never runs", join(unused, " or ")),
                 "Export the models for it, which usually makes them much faster; or leave it out, as tare "
                 "recipe does."};
}

}  // namespace

const RuleSet executorch_rules{.ids = {"missing-delegate", "unused-delegate"},
                               .for_library = {missing_delegate, unused_delegate}};

}  // namespace tare
