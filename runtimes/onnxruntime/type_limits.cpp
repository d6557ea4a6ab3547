#include "runtimes/onnxruntime/type_limits.h"

#include <algorithm>

#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"

namespace tare {
namespace {

enum Column { op_column, arguments_column, always_kept_column };

const std::vector<std::string_view>* row_for(const OpId& op) {
  static const auto rows = runtime_table("onnxruntime/data/type_limits.tsv");
  const std::string name = display_name(op);
  const auto found = std::ranges::find(rows, name, [](const auto& row) { return row.at(op_column); });
  return found == rows.end() ? nullptr : &*found;
}

std::string type_at(const NodeTypes& node, const ArgumentLimit& argument) {
  const auto& types = argument.is_output ? node.outputs : node.inputs;
  return argument.index < types.size() ? types[argument.index] : "";
}

// False if the argument cannot be limited: a model leaves it open, or has a type that a config cannot name.
bool collect_types(const Need& need, ArgumentLimit& argument) {
  for (const ModelOp* use : need.uses) {
    bool stated = false;
    for (const NodeTypes& node : use->nodes) {
      const std::string type = type_at(node, argument);
      if (type.empty()) continue;
      if (onnx_config_type(type).empty()) return false;
      stated = true;
      argument.types.insert(type);
    }
    if (!stated) return false;
  }
  return true;
}

// The one type that a kernel takes for this argument; empty if it takes several, or they could not be read.
std::string sole_type(const Registration& kernel, const ArgumentLimit& argument) {
  const OnnxSchema* schema = find_onnx_schema(kernel.op, kernel.first_version);
  if (schema == nullptr) return {};
  const OnnxParameter* parameter =
      parameter_at(argument.is_output ? schema->outputs : schema->inputs, argument.index);
  const auto found =
      parameter == nullptr ? kernel.types.end() : kernel.types.find(std::string(parameter->constraint));
  return found != kernel.types.end() && found->second.size() == 1 ? found->second.front() : "";
}

}  // namespace

TypeLimit type_limit_of(const Need& need) {
  const auto* row = row_for(need.op);
  if (row == nullptr || need.uses.empty()) return {};
  const auto names = split(row->at(arguments_column), ' ');
  TypeLimit limit;
  for (const std::string_view name : names) {
    ArgumentLimit argument{.is_output = name.starts_with("out"),
                           .index = static_cast<size_t>(name.back() - '0')};
    if (collect_types(need, argument)) {
      limit.arguments.push_back(std::move(argument));
    } else if (limit.arguments.empty()) {
      return {};  // the script crashes on a limit without the first argument
    }
  }
  if (need.op.name != "OneHot") return limit;
  for (const ModelOp* use : need.uses) {
    for (const NodeTypes& node : use->nodes) {
      std::vector<std::string> types;
      types.reserve(limit.arguments.size());
      for (const ArgumentLimit& argument : limit.arguments) types.push_back(type_at(node, argument));
      if (types.size() != names.size() || std::ranges::count(types, "") != 0) return {};
      limit.combinations.insert(std::move(types));
    }
  }
  return limit;
}

// The script filters only kernels registered per type. Machine code does not say which those are, but they
// are the ones that take a single type.
bool keeps_kernel(const TypeLimit& limit, const Registration& kernel) {
  if (limit.arguments.empty()) return true;
  if (!limit.combinations.empty()) {
    std::vector<std::string> types;
    types.reserve(limit.arguments.size());
    for (const ArgumentLimit& argument : limit.arguments) types.push_back(sole_type(kernel, argument));
    return std::ranges::count(types, "") != 0 || limit.combinations.contains(types);
  }
  const std::string type = sole_type(kernel, limit.arguments.front());
  const auto always_kept = split(row_for(kernel.op)->at(always_kept_column), ' ');
  return type.empty() || limit.arguments.front().types.contains(type) ||
         std::ranges::count(always_kept, onnx_element_type(type)) != 0;
}

}  // namespace tare
