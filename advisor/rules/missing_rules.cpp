#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/need_rules.h"
#include "advisor/rules/gaps.h"
#include "advisor/rules/op_rules.h"
#include "analyzer/elf/image.h"
#include "analyzer/support/text.h"

namespace tare {

std::optional<Finding> unloadable_model(const RuntimeRuleInput& input) {
  std::vector<std::string> reasons;
  for (const Model* model : input.needs.models) {
    const auto reason = why_unloadable(*model, input.runtime);
    if (reason && !is_foreign(input.inventory, input.library, *model) &&
        other_library_for(input.inventory, input.library, *model) == nullptr) {
      reasons.push_back(fmt::format("{} will not load: {}", model->path, *reason));
    }
  }
  if (reasons.empty()) return std::nullopt;
  const std::string fix(need_rules(input.runtime).fix_for_unloadable(input.runtime));
  return Finding{"unloadable-model", Severity::error, input.library.path, join(reasons, "; "), fix};
}

std::optional<Finding> damaged_library(const RuntimeRuleInput& input) {
  const Image* image = input.library.image.get();
  if (image == nullptr || image->is_loadable || input.needs.models.empty()) return std::nullopt;
  // A library of any size holds that pair of bytes by chance, many times over.
  const bool lost_returns = as_text(image->file.bytes).find("\r\n") == std::string_view::npos;
  return Finding{
      "damaged-library", Severity::error, input.library.path,
      std::string("The library is too damaged to load") +
          (lost_returns ? ": it seems to have had its line endings converted, as if it were text" : ""),
      lost_returns ? "Get a fresh copy, and mark *.so as binary in .gitattributes." : "Get a fresh copy."};
}

std::optional<Finding> missing_op(const RuntimeRuleInput& input) {
  if (!need_rules(input.runtime).has_op_list) {
    return certain_gap(input, Gap::op, "missing-op", "the library lacks",
                       "Ship the library that was compiled together with this model.");
  }
  return certain_gap(
      input, Gap::op, "missing-op", "the library lacks",
      "If the library is pruned or reduced, make it again for these models, with tare prune on the "
      "full library or with tare recipe. Otherwise update the runtime.");
}

std::optional<Finding> missing_op_version(const RuntimeRuleInput& input) {
  return certain_gap(
      input, Gap::version, "missing-op-version", "the library has other versions of",
      "Update the runtime, or export the model for the version that you ship. If the library is "
      "a reduced build, rebuild it with tare recipe.");
}

std::optional<Finding> missing_op_type(const RuntimeRuleInput& input) {
  return certain_gap(input, Gap::type, "missing-op-type", "the library has other types of",
                     "If the library is a reduced build, rebuild it for these models with tare recipe. "
                     "Otherwise export the model with a type that the op supports.");
}

std::optional<Finding> possibly_missing_op(const RuntimeRuleInput& input) {
  const auto summary = summarise_gaps(input, [](const MissingOp& op) {
    return !op.certain && op.gap != Gap::custom_op && op.gap != Gap::guest_op && op.gap != Gap::optimizer_op;
  });
  if (!summary) return std::nullopt;
  return Finding{"possibly-missing-op", Severity::warning, input.library.path,
                 fmt::format("{} may not load on this library: {}", summary->models, summary->ops),
                 "Check on a device that the model loads."};
}

std::optional<Finding> custom_op(const RuntimeRuleInput& input) {
  const auto summary = summarise_gaps(input, [](const MissingOp& op) { return op.gap == Gap::custom_op; });
  if (!summary) return std::nullopt;
  return Finding{
      "custom-op", Severity::warning, input.library.path,
      fmt::format("{} will load only if the app registers {}", summary->models, summary->ops),
      "Nothing, if the app or a delegate supplies these ops. They are not in the library's own list."};
}

}  // namespace tare
