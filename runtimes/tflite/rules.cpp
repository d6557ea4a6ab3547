#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/neighbours.h"
#include "advisor/rules/op_rules.h"
#include "analyzer/ml/clues.h"
#include "analyzer/support/text.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

bool knows_offsets(const Library& library) {
  return has_text(*library.image, {"specified an out of range offset"}) ||
         has_export_starting(*library.image, {"LiteRt", "litert_"}) ||
         release_series(library.runtime->version.value_or("")) >= std::pair(2, 14);
}

// Through 2.20, the C API builds its interpreter from the FlatBuffer alone, without the file around it.
bool is_blind_through_c(const Instance& runtime) {
  return runtime.features.contains(feature::c) && runtime.version &&
         release_series(*runtime.version) <= std::pair(2, 20);
}

std::optional<Finding> weights_by_offset(const RuntimeRuleInput& input) {
  std::vector<std::string> models;
  bool has_no_other_library = true;
  for (const Model* model : input.needs.models) {
    if (!model->has_weights_by_offset || is_foreign(input.inventory, input.library, *model)) continue;
    models.push_back(model->path);
    has_no_other_library &= other_library_for(input.inventory, input.library, *model) == nullptr;
  }
  if (models.empty()) return std::nullopt;
  const bool is_too_old = !knows_offsets(input.library);
  if (!is_too_old && !is_blind_through_c(input.runtime)) return std::nullopt;
  const bool has_only_c =
      !input.runtime.features.contains(feature::jni) && !input.runtime.features.contains(feature::cxx);
  const bool is_certain =
      has_no_other_library && (is_too_old ? input.runtime.version.has_value() : has_only_c);
  return Finding{
      .rule = "weights-by-offset",
      .severity = is_certain ? Severity::error : Severity::warning,
      .path = input.library.path,
      .message =
          fmt::format("{} {} not run{}: its weights are kept by offset, behind the FlatBuffer, and this "
                      "runtime does not read them there",
                      join_some(models, most_models_named), is_certain || !is_too_old ? "will" : "may",
                      is_too_old ? "" : " through the C API"),
      .fix =
          "Convert the model again with its weights inside, which a model under 2 GB can have. Or use LiteRT "
          "1.4.2 or later, or the Java API from 2.14 on.",
      .may_break = true};
}

}  // namespace

const RuleSet tflite_rules{.ids = {"weights-by-offset"}, .for_library = {weights_by_offset}};

}  // namespace tare
