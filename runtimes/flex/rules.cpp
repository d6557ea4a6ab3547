// The findings about TensorFlow Lite's Flex delegate. docs/tensorflow.md explains them.
#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/neighbours.h"
#include "advisor/recipe/render.h"
#include "advisor/rules/gaps.h"
#include "advisor/rules/op_rules.h"
#include "analyzer/ml/clues.h"
#include "analyzer/support/text.h"
#include "runtimes/flex/needs.h"
#include "runtimes/flex/runtime.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

struct FlexUse {
  std::vector<std::string> models;
  std::set<std::string> ops;
};

FlexUse flex_use(const Needs& needs) {
  FlexUse use;
  for (const Model* model : needs.models) {
    const std::vector<OpId> ops = flex_ops_of(*model);
    if (!ops.empty()) use.models.push_back(model->path);
    for (const OpId& op : ops) use.ops.insert("Flex" + op.name);
  }
  return use;
}

std::string dependency(const Instance& base) {
  const std::string version = base.version.value_or("VERSION");
  return fmt::format("implementation(\"org.tensorflow:tensorflow-lite-select-tf-ops:{}\")",
                     version.substr(0, version.find_first_of("-+")));
}

const Library* flex_library_beside(const RuntimeRuleInput& input) {
  for (const Library* other : neighbours_of(input.inventory, input.library)) {
    if (other->android == input.library.android && other->holds(flex_runtime)) return other;
  }
  return nullptr;
}

// With the delegate's handle from Java, a library needs only the call that takes it.
bool may_attach_delegate(const Library& library) {
  return imports(library, "TfLiteInterpreterOptionsAddDelegate") ||
         imports(library, "TfLiteInterpreterModifyGraphWithDelegate") ||
         (library.image && has_text(*library.image, {"FlexDelegate", "AddDelegate"}));
}

std::optional<Finding> missing_flex_library(const RuntimeRuleInput& input) {
  if (!input.library.app ||
      std::ranges::count(input.advice.coverage.missing, Gap::guest_op, &MissingOp::gap) == 0)
    return std::nullopt;
  const FlexUse use = flex_use(input.needs);
  return Finding{
      .rule = "missing-flex-library",
      .severity = Severity::error,
      .path = input.library.path,
      .message = fmt::format("{} will not run: the app has no Flex library for {}",
                             join_some(use.models, most_models_named), join(use.ops, ", ")),
      .fix =
          "Add org.tensorflow:tensorflow-lite-select-tf-ops, of this library's version, and keep this "
          "library too; tare recipe builds a Flex library with only these ops. Java then attaches it "
          "itself, and C or C++ must call TfLiteInterpreterOptionsAddDelegate. Or convert the model "
          "to builtin ops alone.",
      .snippet = dependency(input.runtime),
      .snippet_place = gradle_file};
}

// On a desktop the runtime looks the delegate up itself. For Android that code is compiled out.
std::optional<Finding> flex_not_attached(const RuntimeRuleInput& input) {
  if (!input.library.android || has_flex_delegate(input.library)) return std::nullopt;
  const FlexUse use = flex_use(input.needs);
  const std::vector<const Library*> neighbours = neighbours_of(input.inventory, input.library);
  const auto caller = std::ranges::find_if(neighbours, [](const Library* other) {
    return imports(*other, "TfLiteInterpreterCreate") && !may_attach_delegate(*other);
  });
  if (use.models.empty() || caller == neighbours.end() || input.library.exports.empty()) return std::nullopt;
  // With other models in the app, those may be the only ones that the native code runs.
  const bool is_certain = use.models.size() == input.needs.models.size() && input.needs.known;
  return Finding{
      .rule = "flex-not-attached",
      .severity = is_certain ? Severity::error : Severity::warning,
      .path = (*caller)->path,
      .message = fmt::format(
          "It calls TensorFlow Lite's C API and never attaches the Flex delegate, so it cannot run {}",
          join_some(use.models, most_models_named)),
      .fix =
          "Keep both libraries. On Android, shipping or linking the Flex library does nothing for the C API: "
          "create the delegate, and pass it to TfLiteInterpreterOptionsAddDelegate.",
      .evidence = {"it imports TfLiteInterpreterCreate, but not TfLiteInterpreterOptionsAddDelegate",
                   "Flex ops: " + join(use.ops, ", ")},
      .snippet = std::string(trim(recipe_template("flex/attach.txt"))),
      .may_break = true,
      .snippet_place = "the code that makes the interpreter"};
}

// Only Java's Interpreter looks for the Flex library by itself. Other code must name the call that takes it.
std::optional<Finding> flex_out_of_reach(const RuntimeRuleInput& input) {
  const FlexUse use = flex_use(input.needs);
  if (use.models.empty() || !input.library.android || !input.library.app ||
      flex_library_beside(input) == nullptr || has_flex_delegate(input.library))
    return std::nullopt;
  const auto could_attach = [](const Library* each) {
    if (!each->holds(tflite_runtime)) return !each->runtime && may_attach_delegate(*each);
    return !each->runtime->embedded || each->runtime->features.contains(feature::jni) ||
           has_text(*each->image, {"FlexDelegate"});
  };
  if (could_attach(&input.library) ||
      std::ranges::any_of(neighbours_of(input.inventory, input.library), could_attach))
    return std::nullopt;
  // Another library's own code may be handed the delegate from Java.
  const bool is_certain = has_export_starting(*input.library.image, {"Java_org_tensorflow_lite_task_"});
  return Finding{
      .rule = "flex-not-attached",
      .severity = is_certain ? Severity::error : Severity::warning,
      .path = input.library.path,
      .message = fmt::format("It has the app's only TensorFlow Lite, and nothing attaches the Flex delegate, "
                             "so it cannot run {}",
                             join_some(use.models, most_models_named)),
      .fix =
          "Run that model with the Interpreter of org.tensorflow:tensorflow-lite, or convert it "
          "to builtin ops alone.",
      .evidence = {"it has no Interpreter for Java, and no other library names the call that adds a delegate",
                   "Flex ops: " + join(use.ops, ", ")},
      .may_break = true};
}

std::optional<Finding> flex_version_mismatch(const RuntimeRuleInput& input) {
  const Library* flex = flex_library_beside(input);
  if (flex == nullptr || !flex->runtime->version || !input.runtime.version ||
      release_series(*flex->runtime->version) == release_series(*input.runtime.version))
    return std::nullopt;
  return Finding{
      .rule = "flex-version-mismatch",
      .severity = Severity::warning,
      .path = flex->path,
      .message = fmt::format("The Flex library is version {}, and {} is {}", *flex->runtime->version,
                             base_name(input.library.path), *input.runtime.version),
      .fix =
          "Use one version for both. They share C structs that change between releases, so a "
          "mismatch can crash as the delegate is applied.",
      .snippet = dependency(input.runtime),
      .may_break = true,
      .snippet_place = gradle_file};
}

std::optional<Finding> unused_flex_library(const RuntimeRuleInput& input) {
  if (!input.needs.known || !input.needs.ops.empty() || input.runtime.embedded) return std::nullopt;
  return Finding{
      .rule = "unused-flex-library",
      .severity = Severity::warning,
      .path = input.library.path,
      .message = fmt::format("No model has a Flex op, so nothing needs this library's {}",
                             human_size(input.library.bytes)),
      .fix =
          "Remove the tensorflow-lite-select-tf-ops dependency, and any use of FlexDelegate. First "
          "pass any model that the app downloads with --model.",
      .claims = claim_on(input.inventory, input.library, Claim::Part::file,
                         {input.library.bytes, input.library.download_bytes}),
      .is_conditional = !input.advice.coverage.signs.empty(),
      .action = "Remove the Flex library, which no model needs"};
}

std::optional<Finding> flex_op(const RuntimeRuleInput& input) {
  const auto summary = summarise_gaps(input, [](const MissingOp& op) { return op.gap == Gap::guest_op; });
  // In an app, that is missing_flex_library.
  if (!summary || input.library.app) return std::nullopt;
  return Finding{
      "flex-op", Severity::warning, input.library.path,
      fmt::format("{} will run only with TensorFlow's Flex delegate, which was not found: {}",
                  summary->models, summary->ops),
      "Add org.tensorflow:tensorflow-lite-select-tf-ops, or convert the model to builtin ops alone."};
}

}  // namespace

const RuleSet flex_rules{
    .ids = {"flex-not-attached", "flex-op", "flex-version-mismatch", "missing-flex-library",
            "unused-flex-library"},
    .for_library = {unused_flex_library},
    .for_host = {flex_op, missing_flex_library, flex_not_attached, flex_out_of_reach, flex_version_mismatch}};

}  // namespace tare
