
#include <fmt/core.h>

#include <algorithm>

#include "advisor/recipe/benchmark.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/tensorflow/bazel_build.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

std::string objection(const Library& library) {
  return library.runtime->features.contains(feature::framework)
             ? "it is only the framework, which the rebuilt library will hold too"
             : "";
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
  write_bazel_build(draft, [&](const std::string& library) { return tensorflow_target(library, recipe); });
}

std::vector<std::string> tensorflow_benchmark_arguments(const Model& model) {
  // Without the ":0", the tool's count of FLOPs does not see that the input is fed.
  const auto tensor_name = [](const Port& port) { return port.name + ":0"; };
  std::vector<std::string> arguments{port_flag("input_layer", model.inputs, ",", tensor_name),
                                     port_flag("input_layer_type", model.inputs, ",", &Port::type),
                                     port_flag("output_layer", model.outputs, ",", tensor_name)};
  if (std::ranges::all_of(model.inputs, [](const Port& port) { return port.shape.has_value(); }))
    arguments.push_back(port_flag("input_layer_shape", model.inputs, ":", fixed_shape));
  return arguments;
}

}  // namespace

const RecipeWriter tensorflow_recipe{
    .repository = "tensorflow/tensorflow",
    .source_marker = std::string(tensorflow_source_marker),
    .oldest_version = "1.0.0",
    .objection = objection,
    .is_api = is_tensorflow_api,
    .assume_version = [](const Needs&) { return std::string(tested_tensorflow); },
    .write = write_tensorflow,
    .entry_points =
        [](std::string_view) { return std::vector<std::string>{"Java_org_tensorflow_Session_run"}; },
    .symbol_marks = {"10tensorflow"},
    .own_steps = {"tools", "try"},
    .levers = {"ops", "dtypes", "os", "gc"},
    .benchmark_arguments = tensorflow_benchmark_arguments};

}  // namespace tare
