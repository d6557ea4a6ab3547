#include "runtimes/flex/runtime.h"

#include <algorithm>

#include "analyzer/ml/clues.h"
#include "runtimes/tensorflow/runtime.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

std::optional<Instance> recognise_flex(const Image& image) {
  Instance runtime;
  if (has_export_starting(image, {"Java_org_tensorflow_lite_flex_FlexDelegate_"}))
    runtime.features.insert(feature::jni);
  if (!has_text(image, {"TfLiteFlexDelegate"}) || !has_tensorflow_registry(image)) return std::nullopt;
  if (has_export_starting(image, {"TF_AcquireFlexDelegate", "_ZN6tflite19AcquireFlexDelegate"}))
    runtime.features.insert(feature::c);
  runtime.embedded = runtime.features.empty() || has_foreign_export(image, is_tensorflow_export);
  return runtime;
}

}  // namespace

const Runtime flex_runtime{.name = "flex",
                           .title = "Flex delegate",
                           .host = &tflite_runtime,
                           .recognise = recognise_flex,
                           .read_kernels = read_tensorflow_kernels,
                           .vocabulary = &flex_vocabulary,
                           .read_op_list = read_registration_header,
                           .needs = &flex_needs,
                           .savings = &tensorflow_savings,
                           .rules = &flex_rules,
                           .recipe = &flex_recipe,
                           .runner = &flex_runner};

}  // namespace tare
