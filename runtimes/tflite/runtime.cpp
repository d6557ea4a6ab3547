#include "runtimes/tflite/runtime.h"

#include <algorithm>

#include "analyzer/ml/clues.h"

namespace tare {
namespace {

// The Task and Support libraries have packages of their own under the runtime's.
bool is_own_export(std::string_view name) {
  constexpr std::string_view package = "Java_org_tensorflow_lite_";
  if (!name.starts_with(package))
    return name.starts_with("TfLite") || name.starts_with("TFLite") || name.starts_with("TFL_");
  name.remove_prefix(package.size());
  return name.starts_with("nnapi_") || name.starts_with("gpu_") ||
         name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 0;
}

std::optional<Instance> recognise(const Image& image) {
  Instance runtime;
  if (!has_text(image, {"Didn't find op for builtin opcode", "Op builtin_code out of range"}) &&
      image.find_export("TfLiteInterpreterCreate") == nullptr) {
    return std::nullopt;
  }
  runtime.features.insert(feature::jni,
                          has_export_starting(image, {"Java_org_tensorflow_lite_NativeInterpreterWrapper_"}));
  runtime.features.insert(feature::c, image.find_export("TfLiteInterpreterCreate") != nullptr);
  runtime.features.insert(feature::cxx, has_export_starting(image, {"_ZN6tflite18InterpreterBuilder",
                                                                    "_ZN6tflite4impl18InterpreterBuilder"}));
  runtime.embedded = runtime.features.empty() || has_foreign_export(image, is_own_export) ||
                     has_export_starting(image, {"LiteRtCreate", "litert_lm_"});
  runtime.features.insert(feature::xnnpack, has_text(image, {"TfLiteXNNPackDelegate"}));
  runtime.features.insert(feature::nnapi, has_text(image, {"TfLiteNnapiDelegate", "libneuralnetworks.so"}));
  runtime.features.insert(feature::gpu, has_text(image, {"TfLiteGpuDelegate "}) &&
                                            has_text(image, {"clCreateContext", "#version 310 es"}));
  return runtime;
}

}  // namespace

const Runtime tflite_runtime{.name = "tflite",
                             .title = "TensorFlow Lite",
                             .default_domain = "builtin",
                             .library_words = {"tflite", "litert"},
                             .cxx_prefix = "_ZN6tflite",
                             .recognise = recognise,
                             .read_kernels = read_tflite_kernels,
                             .formats = {&tflite_format},
                             .vocabulary = &tflite_vocabulary,
                             .needs = &tflite_needs,
                             .savings = &tflite_savings,
                             .rules = &tflite_rules,
                             .recipe = &tflite_recipe,
                             .runner = &tflite_runner,
                             .benchmark = &tflite_benchmark};

}  // namespace tare
