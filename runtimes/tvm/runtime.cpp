#include "runtimes/tvm/runtime.h"

#include <algorithm>

#include "analyzer/ml/clues.h"
#include "runtimes/tvm/kernels.h"

namespace tare {
namespace {

bool has_symbol(const Image& image, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(image.dynamic_symbols, [&](const Symbol& symbol) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return symbol.name.starts_with(prefix); });
  });
}

std::optional<Instance> recognise(const Image& image) {
  Instance runtime;
  runtime.features.insert(feature::compiled_model,
                          std::ranges::any_of(image.dynamic_symbols, [](const Symbol& symbol) {
                            return symbol.exported && marks_model(symbol.name);
                          }));
  runtime.features.insert(feature::c, image.find_export("TVMBackendAllocWorkspace") != nullptr);
  runtime.features.insert(feature::jni, has_export_starting(image, {"Java_org_apache_tvm_LibInfo_",
                                                                    "Java_ml_dmlc_tvm_LibInfo_"}));
  runtime.features.insert(feature::runtime,
                          runtime.features.contains(feature::c) || has_text(image, {"device_api.cpu"}));
  if (!runtime.features.contains(feature::compiled_model) && !runtime.features.contains(feature::runtime))
    return std::nullopt;
  // The calling convention that came with 0.21; a library linked in whole may show neither.
  runtime.features.insert(feature::ffi_calls, has_symbol(image, {"TVMFFI", "__TVMFFI", "__tvm_ffi_"}));
  runtime.features.insert(
      feature::packed_calls,
      has_symbol(image, {"TVMFuncCall", "__TVMFuncCall", "TVMAPISetLastError", "__TVMAPISetLastError"}));
  if (!runtime.features.contains(feature::runtime)) return runtime;
  runtime.embedded = !runtime.features.contains(feature::c) && !runtime.features.contains(feature::jni);
  runtime.features.insert(feature::cxx, runtime.embedded);
  runtime.features.insert(feature::graph_executor, has_text(image, {"GraphExecutor", "GraphRuntime",
                                                                    "graph_executor", "graph_runtime"}));
  runtime.features.insert(feature::virtual_machine, has_text(image, {"vm.builtin."}));
  runtime.features.insert(feature::rpc, has_text(image, {"tvm.rpc.server."}));
  return runtime;
}

}  // namespace

const Runtime tvm_runtime{.name = "tvm",
                          .title = "TVM",
                          .library_words = {"tvm"},
                          .recognise = recognise,
                          .read_kernels = read_tvm_kernels,
                          .formats = {&tvm_graph_format, &tvm_params_format},
                          .find_packed_models = find_packed_tvm_models,
                          .needs = &tvm_needs,
                          .savings = &tvm_savings,
                          .rules = &tvm_rules,
                          .recipe = &tvm_recipe};

}  // namespace tare
