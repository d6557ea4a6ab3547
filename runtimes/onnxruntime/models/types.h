#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include "analyzer/ml/model_bytes.h"
#include "analyzer/ml/op_table.h"

namespace tare {

inline constexpr std::string_view onnx_default_domain = "ai.onnx";

// Files leave the default domain empty.
std::string onnx_domain(std::string_view stored);

// "tensor(float)" for TensorProto's code 1; empty for a code that is not in the table.
std::string onnx_tensor_type(int64_t code);

// "float" for "tensor(float)". Other types come back whole.
std::string_view onnx_element_type(std::string_view type);

// Between "tensor(int64)" and a reduced build's "int64_t". Empty where there is no such spelling.
std::string_view onnx_config_type(std::string_view type);
std::string onnx_type_from_config(std::string_view config_type);

// "com.microsoft:FusedConv", or "Conv" in ONNX's default domain.
OpId parse_onnx_op(std::string_view text);

// Whether quantize_dynamic() makes int8 of such an initializer.
bool is_quantized_by_onnxruntime(const StoredWeights::Item& item);

// Records one node. `all_types_known` is about this node alone.
void add_onnx_node(OpTable& ops, const OpId& op, NodeTypes node, bool all_types_known);

}  // namespace tare
