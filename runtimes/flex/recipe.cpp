#include <algorithm>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/flex/needs.h"
#include "runtimes/flex/runtime.h"
#include "runtimes/tensorflow/bazel_build.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

std::string flex_target(const std::string& library) {
  return library.find("_jni") != std::string::npos
             ? "//tensorflow/lite/java:libtensorflowlite_flex_jni.so"
             : "//tensorflow/lite/delegates/flex:libtensorflowlite_flex.so";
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
  draft.fields.texts["tflite_tool_command"] = trim(recipe_template("tflite/benchmark_command.bash.in"));
  write_bazel_build(draft, flex_target);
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

const RecipeWriter flex_recipe{
    .repository = "tensorflow/tensorflow",
    .source_marker = std::string(tensorflow_source_marker),
    .oldest_version = "2.4.0",
    .is_api = is_tensorflow_api,
    .assume_version = [](const Needs&) { return std::string(usual_tflite_version); },
    .write = write_flex,
    .entry_points = flex_entry_points,
    .symbol_marks = {"10tensorflow"},
    .own_steps = {"tools", "source", "try"},
    .levers = {"ops", "dtypes", "os", "gc"},
    .is_called_for = needs_flex,
    .benchmark_arguments = tflite_benchmark_arguments,
    .own_checkout = "tflite-source"};

}  // namespace tare
