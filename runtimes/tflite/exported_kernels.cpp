#include "runtimes/tflite/exported_kernels.h"

#include <algorithm>

#include "analyzer/support/spelling.h"

namespace tare {
namespace {

constexpr std::string_view register_prefix = "Register_";

// Upstream names the variants of a few kernels differently from their op.
constexpr std::pair<std::string_view, std::string_view> variant_stems[] = {
    {"CONVOLUTION", "CONV_2D"},
    {"DEPTHWISE_CONVOLUTION", "DEPTHWISE_CONV_2D"},
    {"AVERAGE_POOL", "AVERAGE_POOL_2D"},
    {"MAX_POOL", "MAX_POOL_2D"},
    {"L2_POOL", "L2_POOL_2D"},
    {"L2NORM", "L2_NORMALIZATION"},
    {"LOCAL_RESPONSE_NORM", "LOCAL_RESPONSE_NORMALIZATION"},
    {"TRANSPOSECONV", "TRANSPOSE_CONV"},
    {"DETECTION_POSTPROCESS", "TFLite_Detection_PostProcess"},
    {"TFLITE_DETECTION_POSTPROCESS", "TFLite_Detection_PostProcess"},
};

// "CONV_2D" for _ZN6tflite3ops7builtin16Register_CONV_2DEv.
std::string_view kernel_name(std::string_view symbol) {
  const size_t at = symbol.find(register_prefix);
  if (!symbol.starts_with("_ZN6tflite") || !symbol.ends_with("Ev") || at == std::string_view::npos) return {};
  symbol.remove_suffix(2);
  return symbol.substr(at + register_prefix.size());
}

// Drops a word at a time, so that ADD_GENERIC_OPT is ADD's but ADD_N is its own.
std::optional<OpId> op_of_kernel(std::string_view name, const Instance& runtime) {
  while (!name.empty()) {
    const auto* variant = std::ranges::find(variant_stems, name, [](const auto& pair) { return pair.first; });
    const std::string wanted = folded(variant == std::end(variant_stems) ? name : variant->second);
    for (const Registration& registration : runtime.registrations) {
      if (folded(registration.op.name) == wanted) return registration.op;
    }
    const size_t last_word = name.rfind('_');
    name = name.substr(0, last_word == std::string_view::npos ? 0 : last_word);
  }
  return std::nullopt;
}

}  // namespace

std::optional<OpId> op_of_register_function(const Instance& runtime, std::string_view symbol) {
  return op_of_kernel(kernel_name(symbol), runtime);
}

}  // namespace tare
