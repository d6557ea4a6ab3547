// TensorFlow and Flex are both built with Bazel, from upstream's own targets, under selective registration.
#include "advisor/runtimes/tensorflow.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/recipes/benchmark.h"
#include "advisor/recipes/tensorflow_header.h"
#include "analyzer/models/tensorflow_ops.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr std::string_view tested_version = "2.14.0";
constexpr std::string_view source_marker = "tensorflow/core/framework/op_kernel.h";

std::string objection(const Library& library) {
  return library.runtime->features.contains("framework")
             ? "it is only the framework, which the rebuilt library will hold too"
             : "";
}

bool is_api(std::string_view symbol) {
  return symbol.starts_with("Java_") || symbol.starts_with("TF_");
}

std::string tensorflow_target(const std::string& library, const RuntimeRecipe& recipe) {
  if (recipe.android) {
    // contrib went in 2.0.
    return is_older(recipe.version, "2.0.0")
               ? "//tensorflow/contrib/android:libtensorflow_inference.so"
               : "//tensorflow/tools/android/inference_interface:libtensorflow_inference.so";
  }
  if (library.starts_with("libtensorflow_jni")) return "//tensorflow/java:libtensorflow_jni.so";
  if (library.starts_with("libtensorflow_cc")) return "//tensorflow:libtensorflow_cc.so";
  return "//tensorflow:libtensorflow.so";
}

std::string flex_target(const std::string& library) {
  return library.find("_jni") != std::string::npos
             ? "//tensorflow/lite/java:libtensorflowlite_flex_jni.so"
             : "//tensorflow/lite/delegates/flex:libtensorflowlite_flex.so";
}

// A mobile build has only these types unless it is told otherwise.
bool needs_more_types(const Needs& needs) {
  const std::set<std::string> usual{"float", "float32", "int32", "bool"};
  return std::ranges::any_of(needs.models, [&](const Model* model) {
    return std::ranges::any_of(model->ops, [&](const ModelOp& op) {
      return needs.find(op.op) != nullptr && (!op.all_types_known || !std::ranges::includes(usual, op.types));
    });
  });
}

std::vector<std::string> bazel_flags(const Draft& draft) {
  std::vector<std::string> flags{"--compilation_mode=opt", "--config=monolithic",
                                 "--copt=-DSELECTIVE_REGISTRATION",
                                 "--copt=-DSUPPORT_SELECTIVE_REGISTRATION"};
  if (draft.recipe.android && needs_more_types(draft.needs))
    flags.emplace_back("--copt=-D__ANDROID_TYPES_FULL__");
  // A target's own -O2 comes after --copt, but before --per_file_copt.
  if (draft.pulls("os")) flags.emplace_back("--per_file_copt=.*@-Os");
  if (draft.pulls("gc"))
    flags.insert(flags.end(),
                 {"--copt=-ffunction-sections", "--copt=-fdata-sections", "--linkopt=-Wl,--gc-sections"});
  flags.emplace_back("--linkopt=-s");
  if (draft.recipe.android) flags.emplace_back("--linkopt=-Wl,-z,max-page-size=16384");
  return flags;
}

void note_foreign_ops(Draft& draft) {
  std::vector<std::string> foreign;
  for (const Need& need : draft.needs.ops)
    if (!need.needed_by.empty() && !is_upstream_tensorflow_op(need.op.name) &&
        need.op.name != "TfLiteSubgraphExecute")
      foreign.push_back(need.op.name);
  if (foreign.empty()) return;
  draft.recipe.notes.push_back(
      fmt::format("Not among the ops of TensorFlow's own that tare knows: {}. For one of TensorFlow Text's, "
                  "or of your own, add its Bazel target to the library's deps in the checkout, or the "
                  "build's check will find it missing.",
                  join_some(foreign, 8)));
}

template <typename Target>
void write_build(Draft& draft, Target target_of) {
  note_foreign_ops(draft);
  draft.files["ops_to_register.h"] = registration_header(draft);
  for (const std::string& flag : bazel_flags(draft))
    draft.fields.lists["bazel_flags"].push_back(shell_word(flag));
  for (const std::string& library : draft.recipe.libraries)
    draft.fields.lists["targets"].push_back(target_of(library));
  draft.fields.texts["bazel_steps"] = trim(render("tensorflow/bazel.bash.in", draft.fields));
}

void write_tensorflow(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  if (recipe.libraries.empty()) recipe.libraries = {"libtensorflow_inference.so"};
  if (draft.needs.find({"", "SymbolicGradient"}) != nullptr && draft.pulls("ops")) {
    throw Error(
        "a model has SymbolicGradient, which expands into ops that it does not name: export it with its "
        "gradients built, or pass --without ops");
  }
  if (!recipe.android) {
    recipe.notes.emplace_back(
        "On a desktop, Grappler rewrites a graph into ops that the header lacks: set "
        "graph_options.rewrite_options.disable_meta_optimizer in the session's config. The result is one "
        "library, with no libtensorflow_framework.");
  }
  if (is_older(recipe.version, "1.14.0"))
    draft.fields.texts["dependency"] = "org.tensorflow:tensorflow-android:" + recipe.version;
  write_build(draft, [&](const std::string& library) { return tensorflow_target(library, recipe); });
}

void write_flex(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  if (draft.needs.ops.empty())
    throw Error("no model has a Flex op, so remove the Flex library rather than rebuild it");
  if (recipe.libraries.empty())
    recipe.libraries = {recipe.android ? "libtensorflowlite_flex_jni.so" : "libtensorflowlite_flex.so"};
  draft.fields.texts["dependency"] = "org.tensorflow:tensorflow-lite-select-tf-ops:" + recipe.version;
  draft.fields.texts["attach"] = trim(recipe_template("flex/attach.txt"));
  draft.fields.texts["bazel_tools"] =
      trim(render("tensorflow/tools.md.in", {.flags = {{"android", recipe.android}}}));
  write_build(draft, flex_target);
}

bool needs_flex(const Inventory& inventory) {
  return std::ranges::any_of(inventory.models,
                             [](const Model& model) { return !flex_ops_of(model).empty(); });
}

std::vector<std::string> flex_entry_points(std::string_view library) {
  if (library.find("_jni") == std::string_view::npos) return {};
  return {"Java_org_tensorflow_lite_flex_FlexDelegate_nativeCreateDelegate"};
}

}  // namespace

RuntimeKind tensorflow_kind() {
  return {.name = "tensorflow",
          .title = "TensorFlow",
          .repository = "tensorflow/tensorflow",
          .source_marker = std::string(source_marker),
          .oldest_version = "1.0.0",
          .objection = objection,
          .is_api = is_api,
          .assume_version = [](const Needs&) { return std::string(tested_version); },
          .write = write_tensorflow,
          .entry_points =
              [](std::string_view) { return std::vector<std::string>{"Java_org_tensorflow_Session_run"}; },
          .symbol_marks = {"10tensorflow"},
          .own_steps = {"tools", "try"},
          .levers = {"ops", "dtypes", "os", "gc"},
          .benchmark_arguments = tensorflow_benchmark_arguments};
}

RuntimeKind flex_kind() {
  RuntimeKind kind = tensorflow_kind();
  kind.name = "flex";
  kind.title = "Flex delegate";
  kind.oldest_version = "2.4.0";
  kind.write = write_flex;
  kind.entry_points = flex_entry_points;
  kind.own_steps = {"tools", "source", "try"};
  kind.is_called_for = needs_flex;
  kind.benchmark_arguments = tflite_benchmark_arguments;
  kind.companion = "tflite";
  kind.own_checkout = "tflite-source";
  return kind;
}

}  // namespace tare
