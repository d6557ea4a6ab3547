#include <algorithm>

#include "advisor/recipe/benchmark.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/tflite/kernel_selection.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

bool is_api(std::string_view symbol) {
  return symbol.starts_with("TfLite") || symbol.starts_with("Java_") || symbol.starts_with("JNI_");
}

std::vector<std::string> entry_points(std::string_view library) {
  if (library == "libLiteRt.so") return {"LiteRtCreateCompiledModel"};
  if (library.find("_jni") == std::string_view::npos) return {"TfLiteInterpreterInvoke"};
  return {"TfLiteInterpreterInvoke", "Java_org_tensorflow_lite_NativeInterpreterWrapper_run"};
}

std::string objection(const Library& library) {
  for (const std::string& symbol : library.exports) {
    if (symbol.starts_with("LiteRt")) return "it offers the LiteRT API, which TensorFlow's source lacks";
    if (symbol.starts_with("Java_") && !symbol.starts_with("Java_org_tensorflow_lite_"))
      return "it holds other Java bindings, such as " + symbol;
  }
  const auto& features = library.runtime->features;
  if (!features.contains(feature::jni) && !features.contains(feature::c))
    return "it offers neither the Java nor the C API";
  return "";
}

std::string assume_version(const Needs& needs) {
  return std::string(needs_recent_kernels(needs) ? recent_tflite_version : usual_tflite_version);
}

// The JNI functions were renamed in TensorFlow 2.8, so a later version cannot offer these.
bool has_old_bindings(const Draft& draft) {
  return !is_older(draft.recipe.version, "2.8") &&
         std::ranges::any_of(draft.originals, [](const Library* library) {
           return std::ranges::binary_search(library->exports, "Java_org_tensorflow_lite_Tensor_create");
         });
}

void write_export_lists(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  if (has_old_bindings(draft)) {
    if (recipe.version_is_assumed) {
      throw Error(
          "the app's Java bindings are older than TensorFlow Lite 2.8, and its library does not tell its "
          "version: name that, or the one that you will move to, with --runtime-version");
    }
    draft.changes_version = true;
    draft.withdraw_predictions();
    for (Original& original : recipe.originals)
      std::erase_if(original.exports, [](const std::string& symbol) { return symbol.starts_with("Java_"); });
    recipe.notes.emplace_back(
        "The app's Java bindings are older than that version, so its dependency must change.");
  }
  for (const std::string& name : recipe.libraries) {
    std::set<std::string> symbols;
    bool jni = recipe.originals.empty() && draft.keeps(feature::jni);
    for (size_t i = 0; i < recipe.originals.size(); ++i) {
      if (recipe.originals[i].library != name) continue;
      symbols.insert(recipe.originals[i].exports.begin(), recipe.originals[i].exports.end());
      jni = jni || draft.originals[i]->runtime->features.contains(feature::jni);
    }
    if (symbols.empty() || draft.changes_version || !draft.pulls("exports")) {
      std::erase_if(symbols, is_api);
      symbols.insert("TfLite*");
      if (jni) symbols.insert({"Java_*", "JNI_On*"});
    }
    draft.files[name + ".lds"] =
        render("tflite/exports.lds.in", {.lists = {{"symbols", {symbols.begin(), symbols.end()}}}});
    Fields target{.texts = {{"library", name}}, .flags = {{"jni", jni}}};
    for (const Feature each : {feature::xnnpack, feature::gpu})
      target.flags[std::string(each.name)] = draft.keeps(each);
    draft.fields.texts["bazel_targets"] += render("tflite/bazel_target.in", target);
  }
  draft.files["BUILD"] = render("tflite/BUILD.in", draft.fields);
}

void add_bazel_fields(Draft& draft) {
  const std::map<std::string, std::string> configs{
      {"arm64-v8a", "android_arm64"}, {"armeabi-v7a", "android_arm"}, {"x86", "android_x86"}};
  for (const std::string& abi : draft.recipe.abis) {
    const std::string config = configs.contains(abi) ? configs.at(abi) : "android_" + abi;
    draft.fields.lists["bazel_configs"].push_back(fmt::format("{}:{}", abi, config));
  }
  // A target's own -O3 comes after --copt, but before --per_file_copt.
  auto& flags = draft.fields.lists["bazel_flags"];
  flags.push_back(shell_word("--per_file_copt=.*@" + join(draft.flags.compile, ",")));
  for (const std::string& flag : draft.flags.link) flags.push_back("--linkopt=" + flag);
  if (draft.recipe.android)
    for (const std::string& flag : draft.flags.android_link) flags.push_back("--linkopt=" + flag);
  if (!draft.keeps(feature::xnnpack)) flags.emplace_back("--define=tflite_with_xnnpack=false");
}

void write(Draft& draft) {
  draft.fields.texts["tflite_tool_command"] = trim(recipe_template("tflite/benchmark_command.bash.in"));
  RuntimeRecipe& recipe = draft.recipe;
  if (recipe.originals.empty()) {
    const std::string api = draft.options.api.empty() ? "jni" : draft.options.api;
    recipe.features.insert(Features{{api}, feature::c});
    recipe.libraries = {"libtensorflowlite_" + api + ".so"};
    if (draft.options.api.empty())
      recipe.notes.emplace_back(
          "Assumed that the app calls it from Java or Kotlin: --api c builds the C library.");
  }
  if (draft.keeps(feature::gpu))
    recipe.notes.emplace_back(
        "Upstream's CMake build has the GPU delegate's OpenCL back end, not its OpenGL one.");

  write_kernel_selection(draft, "tensorflow/lite", !is_older(recipe.version, recent_tflite_version));
  draft.add_switch("TFLITE_ENABLE_NNAPI", draft.keeps(feature::nnapi));
  draft.add_switch("TFLITE_ENABLE_GPU", draft.keeps(feature::gpu));
  draft.defines.push_back("-DTARE_LIBRARIES=" + join(recipe.libraries, ";"));
  write_export_lists(draft);
  add_bazel_fields(draft);
  // Later releases went to Maven as LiteRT, under other version numbers.
  if (draft.keeps(feature::jni) && is_older(recipe.version, "2.17.0"))
    draft.fields.texts["dependency"] = "org.tensorflow:tensorflow-lite:" + recipe.version;
  draft.fields.flags["shares_namespace"] = draft.keeps(feature::jni) && is_older(recipe.version, "2.15.0");
  draft.files["CMakeLists.txt"] = recipe_template("tflite/CMakeLists.txt.in");
}

}  // namespace

// The tool takes types and outputs from the model, and resizes every input or none.
std::vector<std::string> tflite_benchmark_arguments(const Model& model) {
  const auto cannot_be_named = [](const Port& port) {
    return port.name.empty() || port.name.find(',') != std::string::npos || !port.shape ||
           port.shape->empty();
  };
  if (model.inputs.empty() || std::ranges::any_of(model.inputs, cannot_be_named)) return {};
  return {port_flag("input_layer", model.inputs, ",", &Port::name),
          port_flag("input_layer_shape", model.inputs, ":", fixed_shape)};
}

const RecipeWriter tflite_recipe{
    .repository = "tensorflow/tensorflow",
    .source_marker = "tensorflow/lite/CMakeLists.txt",
    .oldest_version = "2.5.0",
    .objection = objection,
    .is_api = is_api,
    .assume_version = assume_version,
    .usual_features = [](std::string_view) { return Features{feature::xnnpack, feature::nnapi}; },
    .usual_min_sdk = [](std::string_view) { return 21; },
    .write = write,
    .entry_points = entry_points,
    .symbol_marks = {"TfLite", "xnn_", "6tflite"},
    .uses_cmake_driver = true,
    .benchmark_arguments = tflite_benchmark_arguments,
    // The NNAPI bindings stay as stubs, and the telemetry API is a part of the core.
    .outlives_drop =
        [](std::string_view symbol) {
          return symbol.starts_with("java_org_tensorflow_lite_nnapi") ||
                 symbol.starts_with("tflitetelemetry");
        },
    .hand_over_files = {"selected_ops.cc"},
    .variant_for =
        [](const Inventory& inventory, const RecipeOptions& options) {
          return calls_for_litert(inventory, options) ? &litert_recipe : nullptr;
        }};

}  // namespace tare
