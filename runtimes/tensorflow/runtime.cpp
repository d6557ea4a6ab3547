#include "runtimes/tensorflow/runtime.h"

#include <algorithm>

#include "analyzer/ml/clues.h"
#include "runtimes/flex/runtime.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

constexpr std::string_view registrar = "_ZN10tensorflow14kernel_factory17OpKernelRegistrar";

bool imports_registrar(const Image& image) {
  return std::ranges::any_of(image.dynamic_symbols, [](const Symbol& symbol) {
    return symbol.imported && symbol.name.starts_with(registrar);
  });
}

std::optional<Instance> recognise_tensorflow(const Image& image) {
  Instance runtime;
  if (has_export_starting(image, {"Java_org_tensorflow_Session_", "Java_org_tensorflow_contrib_android_"}))
    runtime.features.insert(feature::jni);
  if (has_export_starting(image, {"TF_NewSession"})) runtime.features.insert(feature::c);
  // A library of custom ops imports the registrar too, but offers no API.
  if (!runtime.features.empty() && imports_registrar(image)) {
    runtime.features.insert(feature::shared_registry);
  } else if (!has_tensorflow_registry(image)) {
    return std::nullopt;
  }
  if (runtime.features.empty() && has_text(image, {"TfLiteFlexDelegate"})) return std::nullopt;
  // A desktop release has the registry in libtensorflow_framework, and nearly all kernels elsewhere.
  if (image.soname.find("tensorflow_framework") != std::string_view::npos)
    runtime.features.insert(feature::framework);
  const bool has_cxx_api = has_export_starting(image, {"_ZN10tensorflow"});
  runtime.embedded =
      !has_cxx_api && (runtime.features.empty() || has_foreign_export(image, is_tensorflow_export));
  return runtime;
}

}  // namespace

bool has_tensorflow_registry(const Image& image) {
  return has_text(image, {"No OpKernel was registered to support Op"});
}

bool is_tensorflow_export(std::string_view name) {
  return name.starts_with("Java_org_tensorflow_") || name.starts_with("TF");
}

const Runtime tensorflow_runtime{.name = "tensorflow",
                                 .title = "TensorFlow",
                                 .library_words = {"tensorflow"},
                                 .recognise = recognise_tensorflow,
                                 .read_kernels = read_tensorflow_kernels,
                                 .built_from = {&tflite_runtime, &flex_runtime},
                                 .formats = {&saved_model_format, &graphdef_format},
                                 .vocabulary = &tensorflow_vocabulary,
                                 .read_op_list = read_registration_header,
                                 .needs = &tensorflow_needs,
                                 .savings = &tensorflow_savings,
                                 .rules = &tensorflow_rules,
                                 .recipe = &tensorflow_recipe,
                                 .runner = &tensorflow_runner,
                                 .benchmark = &tensorflow_benchmark};

}  // namespace tare
