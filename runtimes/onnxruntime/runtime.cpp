#include "runtimes/onnxruntime/runtime.h"

#include <algorithm>

#include "analyzer/ml/clues.h"

namespace tare {
namespace {

std::optional<Instance> recognise(const Image& image) {
  if (!has_text(image, {"Could not find an implementation for", "Failed to find kernel for"}) ||
      !has_text(image, {"ExecutionProvider"})) {
    return std::nullopt;
  }
  Instance runtime;
  runtime.features.insert(feature::c, image.find_export("OrtGetApiBase") != nullptr);
  runtime.features.insert(feature::jni, has_export_starting(image, {"Java_ai_onnxruntime_"}));
  runtime.embedded = runtime.features.empty() || has_foreign_export(image, [](std::string_view name) {
                       return name.starts_with("Ort") || name.starts_with("Java_ai_onnxruntime_");
                     });
  runtime.features.insert(feature::minimal,
                          has_text(image, {"ONNX format model is not supported in this build"}));
  runtime.features.insert(feature::xnnpack, has_text(image, {"providers/xnnpack/"}));
  runtime.features.insert(feature::nnapi, has_text(image, {"libneuralnetworks.so"}));
  runtime.features.insert(feature::webgpu, has_text(image, {"providers/webgpu/"}));
  runtime.features.insert(feature::telemetry, has_text(image, {"ORT_DISABLE_TELEMETRY"}));
  // The linker's version script names the release.
  for (const auto& [number, version] : image.versions) {
    const std::string_view name = version.library.empty() ? version.name : "";
    if (name.starts_with("VERS_") && is_version(name.substr(5))) runtime.version = name.substr(5);
  }
  return runtime;
}

}  // namespace

const Runtime onnxruntime_runtime{.name = "onnxruntime",
                                  .title = "ONNX Runtime",
                                  .default_domain = "ai.onnx",
                                  .library_words = {"onnxruntime"},
                                  .cxx_prefix = "_ZN11onnxruntime",
                                  .recognise = recognise,
                                  .read_kernels = read_onnxruntime_kernels,
                                  .formats = {&ort_format, &onnx_format},
                                  .vocabulary = &onnxruntime_vocabulary,
                                  .read_op_list = read_onnxruntime_config,
                                  .needs = &onnxruntime_needs,
                                  .savings = &onnxruntime_savings,
                                  .rules = &onnxruntime_rules,
                                  .recipe = &onnxruntime_recipe,
                                  .runner = &onnxruntime_runner,
                                  .benchmark = &onnxruntime_benchmark};

}  // namespace tare
