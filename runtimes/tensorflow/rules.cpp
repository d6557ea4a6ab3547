#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "advisor/rules/op_rules.h"
#include "analyzer/ml/clues.h"
#include "analyzer/support/text.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

// An op's definition spells each attribute as "name: type". One that the library spells nowhere, no op has.
// Later versions only log such an attribute, and have another text for that.
std::optional<Finding> unknown_attribute(const RuntimeRuleInput& input) {
  const Image& image = *input.library.image;
  if (input.needs.models.empty() || !has_text(image, {"NodeDef mentions attr '"}) ||
      input.runtime.features.contains(feature::shared_registry) ||
      input.runtime.features.contains(feature::framework))
    return std::nullopt;
  std::map<std::string, bool> is_spelled;
  std::vector<std::string> models;
  std::set<std::string> unknown;
  for (const Model* model : input.needs.models) {
    for (const ModelOp& op : model->ops) {
      // A missing op's definition may be gone with it.
      if (kernels_of(input.runtime, op.op).empty()) continue;
      for (const std::string& name : op.attributes) {
        const auto [found, is_new] = is_spelled.try_emplace(name);
        if (is_new) found->second = has_text(image, {name + ":", name + " :"});
        if (found->second) continue;
        unknown.insert(fmt::format("{} of {}", name, op.op.name));
        if (models.empty() || models.back() != model->path) models.push_back(model->path);
      }
    }
  }
  if (unknown.empty()) return std::nullopt;
  return Finding{
      "unknown-attribute", Severity::error, input.library.path,
      fmt::format("{} will not load: it is from a later TensorFlow, and this one lacks the attribute {}",
                  join_some(models, most_models_named), join_some({unknown.begin(), unknown.end()}, 6)),
      "Export the graph with the TensorFlow version that the app ships, or with "
      "strip_default_attrs=True."};
}

}  // namespace

const RuleSet tensorflow_rules{.ids = {"unknown-attribute"}, .for_library = {unknown_attribute}};

}  // namespace tare
