#include <algorithm>

#include "advisor/recipe/benchmark.h"
#include "analyzer/ml/clues.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/release_limits.h"
#include "runtimes/onnxruntime/runtime.h"
#include "runtimes/onnxruntime/write_config.h"

namespace tare {
namespace {

bool is_api(std::string_view symbol) {
  return symbol.starts_with("Ort") || symbol.starts_with("Java_ai_onnxruntime_");
}

std::string objection(const Library& library) {
  if (!std::ranges::binary_search(library.exports, "OrtGetApiBase")) return "it does not offer the C API";
  const std::set<std::string> buildable{"", "CPUExecutionProvider", "XnnpackExecutionProvider",
                                        "WebGpuExecutionProvider"};
  for (const Registration& registration : library.runtime->registrations)
    if (!buildable.contains(registration.provider)) return "it has the " + registration.provider;
  // These compile whole graphs, and so register no kernel. Their sources' names are in their error messages.
  for (const char* provider : {"qnn", "snpe", "vsinpu", "rknpu", "acl", "armnn", "openvino"}) {
    if (has_text(*library.image, {fmt::format("core/providers/{}/", provider)}))
      return fmt::format("it has the {} provider, which needs its vendor's SDK; tare prune keeps that",
                         provider);
  }
  return "";
}

// The release that the benchmark rebuilds, or else the oldest that loads every model.
std::string assume_version(const Needs& needs) {
  std::string version = "1.21.0";
  for (const Model* model : needs.models)
    if (why_too_new(*model, version)) version = oldest_onnxruntime_for(*model).value_or(version);
  return version;
}

void refuse_models_too_new(const RuntimeRecipe& recipe) {
  for (const Model& model : recipe.models) {
    if (const auto reason = why_too_new(model, recipe.version)) {
      throw Error("ONNX Runtime {} cannot load {} ({}): name a later one with --runtime-version",
                  recipe.version, model.path, *reason);
    }
  }
}

Features usual_features(std::string_view version) {
  if (is_older(version, "1.29.0")) return {feature::xnnpack, feature::nnapi};
  return {feature::xnnpack, feature::nnapi, feature::webgpu, feature::telemetry};
}

int usual_min_sdk(std::string_view version) {
  return is_older(version, "1.21.0") ? 21 : 24;
}

bool is_custom(const Need& need) {
  const std::string& domain = need.op.domain;
  return domain != "ai.onnx" && domain != "ai.onnx.ml" && !domain.starts_with("com.ms.internal") &&
         domain != "com.microsoft" && domain != "com.microsoft.nchwc";
}

// A minimal build loads only .ort files. An op list does not say what the app loads, but its library does.
bool can_be_minimal(const Draft& draft) {
  const auto all_are = [&](const std::set<const ModelFormat*>& formats) {
    return std::ranges::all_of(draft.needs.models,
                               [&](auto* model) { return formats.contains(model->format); });
  };
  if (draft.options.training) return false;
  if (draft.keeps(feature::minimal)) return all_are({&ort_format, &op_list_format});
  return draft.pulls("components") && all_are({&ort_format}) && !draft.keeps(feature::webgpu) &&
         !draft.keeps(feature::telemetry);
}

void add_minimal_flags(Draft& draft, std::vector<std::string>& flags) {
  std::string flag = "--minimal_build";
  const bool accelerated =
      draft.keeps(feature::nnapi) || draft.keeps(feature::xnnpack) || draft.keeps(feature::webgpu);
  if (accelerated) flag += " extended";
  if (std::ranges::any_of(draft.needs.ops, is_custom)) flag += " custom_ops";
  flags.push_back(flag);
  if (accelerated) draft.recipe.levers.erase("unwind");
  if (draft.pulls("unwind")) {
    flags.emplace_back("--disable_exceptions");
    draft.recipe.notes.emplace_back(
        "Without exceptions, some errors (a wrong input shape, say) abort the app instead of being returned. "
        "--without unwind keeps them.");
  }
}

void add_notes(Draft& draft, bool minimal) {
  std::vector<std::string>& notes = draft.recipe.notes;
  if (draft.keeps(feature::webgpu))
    notes.emplace_back(
        "The op list does not reach WebGPU, which is large: --drop webgpu if the app does not use it.");
  if (draft.keeps(feature::telemetry))
    notes.emplace_back(
        "Telemetry stays, since the AAR's Java code calls it: --drop telemetry leaves it out.");
  if (std::ranges::count(draft.options.drop, "telemetry") != 0) {
    notes.emplace_back(
        "Without telemetry, the app's merged manifest must not have the provider "
        "ai.onnxruntime.TelemetryInitializer: remove it with tools:node=\"remove\".");
  }
  if (!draft.options.has_host_library &&
      std::ranges::count(draft.recipe.models, &onnx_format, &Model::format) != 0) {
    notes.emplace_back(
        "A minimal build is far smaller, but needs the models as .ort: --host-library converts them, and "
        "picks the smaller total.");
  }
  if (draft.recipe.android && std::ranges::count(draft.options.drop, "nnapi") != 0) {
    notes.emplace_back(
        "Upstream's libonnxruntime4j_jni.so does not load without NNAPI. An app that calls from Java or "
        "Kotlin needs that rebuilt too, with build.py's --build_java.");
  }
  if (minimal) notes.emplace_back("This is a minimal build: it loads .ort models only.");
  if (!draft.recipe.converted_models.empty()) {
    notes.emplace_back(
        "Ship the converted models with it. One that is loaded by a path ending in .onnx needs the session "
        "option session.load_model_format=ORT; one loaded from bytes needs nothing.");
  }
}

void write(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  refuse_models_too_new(recipe);
  if (recipe.libraries.empty()) recipe.libraries = {"libonnxruntime.so"};
  const bool minimal = can_be_minimal(draft);
  if (draft.keeps(feature::minimal) && !minimal) {
    draft.withdraw_predictions();
    recipe.notes.emplace_back(
        "The app's library is a minimal build, which cannot load .onnx. This one can, and is larger.");
  }
  recipe.features.erase(feature::minimal);
  if (minimal) recipe.features.insert(feature::minimal);
  if (!draft.pulls("ops") || !has_type_limits(draft.needs)) recipe.levers.erase("dtypes");
  if (!minimal) recipe.levers.erase("unwind");
  recipe.levers.erase("exports");  // upstream's own list has nothing to spare

  const std::string configuration = draft.pulls("os") ? "MinSizeRel" : "Release";
  std::vector<std::string> flags{"--config " + configuration, "--build_shared_lib", "--skip_tests"};
  if (draft.pulls("dtypes")) flags.emplace_back("--enable_reduced_operator_type_support");
  if (minimal) add_minimal_flags(draft, flags);
  if (draft.pulls("components")) {
    // This one overrides the op list, so it must follow from it.
    if (draft.pulls("ops") && !needs_domain(draft.needs, "ai.onnx.ml"))
      flags.emplace_back("--disable_ml_ops");
    if (!draft.keeps(feature::webgpu) && !draft.keeps(feature::telemetry))
      flags.emplace_back("--disable_rtti");
  }
  if (draft.options.training) flags.emplace_back("--enable_training_apis");
  if (draft.pulls("lto")) flags.emplace_back("--enable_lto");
  for (const Feature each :
       {feature::xnnpack, feature::webgpu})  // NNAPI's flag is for Android alone: see the templates
    if (draft.keeps(each)) flags.push_back(fmt::format("--use_{}", each.name));
  add_notes(draft, minimal);

  draft.defines = {"-Donnxruntime_BUILD_UNIT_TESTS=OFF"};
  draft.fields.texts["dependency"] = "com.microsoft.onnxruntime:onnxruntime-android:" + recipe.version;
  draft.fields.texts["configuration"] = configuration;
  draft.fields.lists["build_py_flags"] = flags;
  std::erase_if(flags, [](const std::string& flag) {
    return is_one_of(flag, {"--build_shared_lib", "--skip_tests", "--disable_rtti"});
  });
  draft.fields.lists["slimming_flags"] = flags;
  draft.fields.flags["selects_ops"] = draft.pulls("ops");
  draft.files["required_operators.config"] = onnxruntime_config(draft.needs, draft.pulls("dtypes"));
  draft.files["slim.cmake"] = recipe_template("onnxruntime/slim.cmake");
}

}  // namespace

const RecipeWriter onnxruntime_recipe{
    .repository = "microsoft/onnxruntime",
    .source_marker = "cmake/CMakeLists.txt",
    .oldest_version = "1.11.0",
    .objection = objection,
    .is_api = is_api,
    .assume_version = assume_version,
    .usual_features = usual_features,
    .usual_min_sdk = usual_min_sdk,
    .write = write,
    .entry_points = [](std::string_view) { return std::vector<std::string>{"OrtGetApiBase"}; },
    .symbol_marks = {"Mlas", "xnn_", "11onnxruntime"},
    .uses_cmake_driver = true,
    .benchmark_arguments = no_benchmark_arguments,
    .android_only_export = "OrtSessionOptionsAppendExecutionProvider_Nnapi",
    .hand_over_files = {"required_operators.config"}};

}  // namespace tare
