#include <fmt/core.h>

#include <algorithm>

#include "advisor/missing_ops.h"
#include "advisor/rules/op_rules.h"
#include "advisor/runtimes/policy.h"
#include "analyzer/elf/image.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr size_t most_ops_named = 12;

// The chosen missing ops, in words.
struct Summary {
  std::string models;
  std::string ops;  // each with its reason, unless that is only its absence
};

template <typename Choice>
std::optional<Summary> summarise(const RuntimeRuleInput& input, Choice chosen) {
  std::set<std::string> models;
  std::vector<std::string> ops;
  for (const MissingOp& missing : input.advice.coverage.missing) {
    if (!chosen(missing)) continue;
    models.insert(missing.needed_by.begin(), missing.needed_by.end());
    const std::string name = display_name(missing.op);
    ops.push_back(missing.reason == absent_reason ? name : fmt::format("{} ({})", name, missing.reason));
  }
  if (ops.empty()) return std::nullopt;
  return Summary{join_some({models.begin(), models.end()}, most_models_named),
                 join_some(ops, most_ops_named)};
}

std::optional<Finding> certain_gap(const RuntimeRuleInput& input, Gap gap, const std::string& rule,
                                   std::string_view lack, const std::string& fix) {
  const auto summary = summarise(input, [&](const MissingOp& op) { return op.certain && op.gap == gap; });
  if (!summary) return std::nullopt;
  return Finding{rule, Severity::error, input.library.path,
                 fmt::format("{} will not load: {} {}", summary->models, lack, summary->ops), fix};
}

}  // namespace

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
  const char* fix = input.runtime.features.contains("minimal")
                        ? "Convert the .onnx with python -m onnxruntime.tools.convert_onnx_models_to_ort, or "
                          "ship a full build of ONNX Runtime."
                        : "Update the runtime, or export the model again with an older opset and IR version.";
  if (input.runtime.name == "nd4j") fix = "Rebuild the library for these models with tare recipe.";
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
  if (!policy_of(input.runtime.name).has_op_list) {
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
  const auto summary = summarise(input, [](const MissingOp& op) {
    return !op.certain && op.gap != Gap::custom_op && op.gap != Gap::flex_op && op.gap != Gap::optimizer_op;
  });
  if (!summary) return std::nullopt;
  return Finding{"possibly-missing-op", Severity::warning, input.library.path,
                 fmt::format("{} may not load on this library: {}", summary->models, summary->ops),
                 "Check on a device that the model loads."};
}

std::optional<Finding> missing_optimizer_op(const RuntimeRuleInput& input) {
  const std::string fix =
      "Prune the full library again, or rebuild it with tare recipe: both keep what the optimiser adds. Or "
      "ship the models as .ort.";
  if (auto finding = certain_gap(input, Gap::optimizer_op, "missing-optimizer-op", "the library lacks", fix))
    return finding;
  std::vector<std::string> lacking;
  for (const MissingOp& missing : input.advice.coverage.missing) {
    if (missing.gap == Gap::optimizer_op) lacking.push_back(display_name(missing.op));
  }
  if (lacking.empty()) return std::nullopt;
  return Finding{
      "missing-optimizer-op", Severity::warning, input.library.path,
      fmt::format("The library lacks {}, which the runtime's optimiser may add while it loads these models",
                  join_some(lacking, most_ops_named)),
      fix};
}

std::optional<Finding> custom_op(const RuntimeRuleInput& input) {
  const auto summary = summarise(input, [](const MissingOp& op) { return op.gap == Gap::custom_op; });
  if (!summary) return std::nullopt;
  return Finding{
      "custom-op", Severity::warning, input.library.path,
      fmt::format("{} will load only if the app registers {}", summary->models, summary->ops),
      "Nothing, if the app or a delegate supplies these ops. They are not in the library's own list."};
}

std::optional<Finding> flex_op(const RuntimeRuleInput& input) {
  const auto summary = summarise(input, [](const MissingOp& op) { return op.gap == Gap::flex_op; });
  // In an app, that is missing_flex_library.
  if (!summary || input.library.app) return std::nullopt;
  return Finding{
      "flex-op", Severity::warning, input.library.path,
      fmt::format("{} will run only with TensorFlow's Flex delegate, which was not found: {}",
                  summary->models, summary->ops),
      "Add org.tensorflow:tensorflow-lite-select-tf-ops, or convert the model to builtin ops alone."};
}

}  // namespace tare
