#include "runtimes/onnxruntime/models/types.h"

#include <vector>

#include <algorithm>
#include "analyzer/support/text.h"
#include "runtimes/files.h"

namespace tare {
namespace {

constexpr std::string_view tensor_prefix = "tensor(";
enum TypeColumn { code_column, name_column, config_column };

// Indexed by code, from 1.
const std::vector<std::vector<std::string_view>>& type_rows() {
  static const auto rows = runtime_table("onnxruntime/data/onnx_types.tsv");
  return rows;
}

std::string tensor_of(std::string_view element) {
  return std::string(tensor_prefix).append(element).append(")");
}

}  // namespace

std::string onnx_domain(std::string_view stored) {
  return std::string(stored.empty() ? onnx_default_domain : stored);
}

std::string onnx_tensor_type(int64_t code) {
  if (code < 1 || static_cast<size_t>(code) > type_rows().size()) return {};
  return tensor_of(type_rows()[code - 1][name_column]);
}

std::string_view onnx_element_type(std::string_view type) {
  if (!type.starts_with(tensor_prefix)) return type;
  return type.substr(tensor_prefix.size(), type.size() - tensor_prefix.size() - 1);
}

std::string_view onnx_config_type(std::string_view type) {
  for (const auto& row : type_rows()) {
    if (row.size() > config_column && row[name_column] == onnx_element_type(type)) return row[config_column];
  }
  return {};
}

std::string onnx_type_from_config(std::string_view config_type) {
  for (const auto& row : type_rows()) {
    if (row.size() > config_column && row[config_column] == config_type) return tensor_of(row[name_column]);
  }
  return {};
}

bool is_quantized_by_onnxruntime(const StoredWeights::Item& item) {
  return item.shape.size() >= 2 && std::ranges::any_of(item.weight.readers, [](std::string_view op) {
           return is_one_of(op, {"Conv", "Gather", "Gemm", "LSTM", "MatMul", "com.microsoft:Attention",
                                 "com.microsoft:EmbedLayerNormalization", "com.microsoft:FusedConv",
                                 "com.microsoft:FusedGemm"});
         });
}

void add_onnx_node(OpTable& ops, const OpId& op, NodeTypes node, bool all_types_known) {
  ModelOp& entry = ops[op];
  entry.all_types_known &= all_types_known;
  if (std::ranges::find(entry.nodes, node) != entry.nodes.end()) return;
  if (node.version > 0) entry.versions.insert(node.version);
  for (const auto* types : {&node.inputs, &node.outputs}) {
    for (const std::string& type : *types) {
      if (!type.empty()) entry.types.emplace(onnx_element_type(type));
    }
  }
  entry.nodes.push_back(std::move(node));
}

OpId parse_onnx_op(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {std::string(onnx_default_domain), std::string(text)};
  return {std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))};
}

}  // namespace tare
