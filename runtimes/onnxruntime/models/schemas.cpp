#include "runtimes/onnxruntime/models/schemas.h"

#include <algorithm>

#include "analyzer/support/text.h"
#include "runtimes/files.h"

namespace tare {
namespace {

std::vector<OnnxParameter> parse_parameters(std::string_view column) {
  std::vector<OnnxParameter> parameters;
  if (column == "-") return parameters;
  for (std::string_view text : split(column, ' ')) {
    const bool repeats = text.ends_with('*');
    if (repeats) text.remove_suffix(1);
    const auto parts = split(text, '=');
    parameters.push_back({parts[0] == "_" ? "" : parts[0], parts.size() > 1 ? parts[1] : "", repeats});
  }
  return parameters;
}

void bind_types(const std::vector<OnnxParameter>& parameters, const std::vector<std::string>& types,
                NodeTypes& node) {
  for (size_t i = 0; i < types.size(); ++i) {
    const OnnxParameter* parameter = parameter_at(parameters, i);
    if (parameter == nullptr || parameter->constraint.empty() || types[i].empty()) continue;
    node.constraints.emplace(parameter->constraint, types[i]);
  }
}

}  // namespace

const std::map<OpId, std::vector<OnnxSchema>>& onnx_schemas() {
  static const auto schemas = [] {
    std::map<OpId, std::vector<OnnxSchema>> table;
    for (const auto& row : runtime_table("onnxruntime/data/onnx_ops.tsv")) {
      table[{std::string(row.at(0)), std::string(row.at(1))}].push_back(
          {std::stoi(std::string(row.at(2))), parse_parameters(row.at(3)), parse_parameters(row.at(4))});
    }
    return table;
  }();
  return schemas;
}

const OnnxSchema* find_onnx_schema(const OpId& op, int opset) {
  const auto found = onnx_schemas().find(op);
  if (found == onnx_schemas().end()) return nullptr;
  const auto later = std::ranges::upper_bound(found->second, opset, {}, &OnnxSchema::since_version);
  return later == found->second.begin() ? nullptr : &*std::prev(later);
}

int newest_onnx_opset(std::string_view domain) {
  static const auto newest = [] {
    std::map<std::string_view, int> by_domain;
    for (const auto& [op, versions] : onnx_schemas()) {
      by_domain[op.domain] = std::max(by_domain[op.domain], versions.back().since_version);
    }
    return by_domain;
  }();
  const auto found = newest.find(domain);
  return found == newest.end() ? 0 : found->second;
}

const OnnxParameter* parameter_at(const std::vector<OnnxParameter>& parameters, size_t index) {
  if (index < parameters.size()) return &parameters[index];
  return !parameters.empty() && parameters.back().repeats ? &parameters.back() : nullptr;
}

void bind_constraints(const OnnxSchema& schema, NodeTypes& node) {
  bind_types(schema.inputs, node.inputs, node);
  bind_types(schema.outputs, node.outputs, node);
}

}  // namespace tare
