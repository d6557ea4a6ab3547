#include "runtimes/executorch/runtime.h"

#include <algorithm>

#include "analyzer/ml/clues.h"

namespace tare {
namespace {

bool imports_registry(const Image& image) {
  return std::ranges::any_of(image.dynamic_symbols, [](const Symbol& symbol) {
    return symbol.imported && symbol.name.starts_with("_ZN10executorch7runtime16register_");
  });
}

std::optional<Instance> recognise(const Image& image) {
  Instance runtime;
  // Kernels or a delegate, for a runtime in another library.
  runtime.features.insert(feature::add_on, imports_registry(image));
  if (runtime.features.empty() && !has_text(image, {"executorch_prim::"})) return std::nullopt;
  runtime.features.insert(feature::jni, has_text(image, {"org/pytorch/executorch/EValue"}));
  runtime.features.insert(feature::cxx, has_export_starting(image, {"_ZN10executorch7runtime7Program4load"}));
  runtime.features.insert(feature::llm, has_text(image, {"org/pytorch/executorch/extension/llm/",
                                                         "org/pytorch/executorch/LlamaModule"}));
  runtime.features.insert(feature::training, has_text(image, {"org/pytorch/executorch/training/"}));
  runtime.embedded = !runtime.features.contains(feature::jni) && !runtime.features.contains(feature::cxx) &&
                     !image.soname.starts_with("libexecutorch");
  return runtime;
}

}  // namespace

const Runtime executorch_runtime{.name = "executorch",
                                 .title = "ExecuTorch",
                                 .library_words = {"executorch"},
                                 .recognise = recognise,
                                 .read_kernels = read_executorch_kernels,
                                 .formats = {&pte_format},
                                 .read_op_list = read_executorch_op_list,
                                 .needs = &executorch_needs,
                                 .savings = &executorch_savings,
                                 .rules = &executorch_rules,
                                 .recipe = &executorch_recipe,
                                 .runner = &executorch_runner,
                                 .benchmark = &executorch_benchmark};

}  // namespace tare
