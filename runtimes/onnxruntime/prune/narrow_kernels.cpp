// A rebuild limits an op's types only for a model that is already optimised, since the optimiser moves values
// between ops. But it makes values of only a few types of its own. So a kernel whose first input takes none
// of those, and none that a model has anywhere, is out of reach at every level.
#include <algorithm>

#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/optimiser.h"
#include "runtimes/onnxruntime/prune/passes.h"
#include "runtimes/onnxruntime/reduced_builds.h"

namespace tare {
namespace {

using ElementTypes = std::set<std::string, std::less<>>;

// Nothing if there may be any.
std::optional<ElementTypes> types_at_run_time(const Needs& needs) {
  // For inserted casts, shapes, masks and conditions.
  ElementTypes types{"float", "int32", "int64", "bool"};
  for (const Model* model : needs.models) {
    if (model->is_op_list()) return std::nullopt;
    types.insert(model->types.begin(), model->types.end());
    for (const ModelOp& op : model->ops) {
      const auto is_expanded = [&](const NodeTypes& node) { return may_be_expanded(op.op, node); };
      if (!op.all_types_known || (model->optimised_at_load && std::ranges::any_of(op.nodes, is_expanded)))
        return std::nullopt;
      types.insert(op.types.begin(), op.types.end());
    }
  }
  // A sequence or a map hides the type of what it holds.
  if (std::ranges::any_of(types, [](const std::string& type) { return type.ends_with(')'); }))
    return std::nullopt;
  const auto is_quantised = [](const std::string& type) {
    return is_one_of(type, {"int2", "uint2", "int4", "uint4", "int8", "uint8", "int16", "uint16"});
  };
  // Passes change a quantised value's sign, and pack weights into bytes.
  if (std::ranges::any_of(types, is_quantised)) types.insert({"int8", "uint8"});
  return types;
}

bool takes_only_others(const Registration& kernel, const ElementTypes& types) {
  const OnnxSchema* schema = find_onnx_schema(kernel.op, kernel.first_version);
  if (schema == nullptr || schema->inputs.empty()) return false;
  const auto taken = kernel.types.find(std::string(schema->inputs.front().constraint));
  if (taken == kernel.types.end() || taken->second.empty()) return false;
  return std::ranges::all_of(taken->second, [&](const std::string& type) {
    return type.starts_with("tensor(") && !types.contains(onnx_element_type(type));
  });
}

}  // namespace

void narrow_onnx_kernels(const Library& library, const Needs& needs, const Coverage& coverage,
                         std::vector<bool>& kept) {
  const std::vector<Registration>& kernels = library.runtime->registrations;
  const std::optional<ElementTypes> types = types_at_run_time(needs);
  for (const OpCoverage& op : coverage.ops) {
    if (op.status != OpStatus::used) continue;
    for (const size_t i : op.registrations) {
      if (is_on_cpu(kernels[i]))
        kept[i] = coverage.kept_by_types[i] && !(types && takes_only_others(kernels[i], *types));
    }
  }
}

void note_removed_onnx_types(const Library& library, const Needs& needs, PrunePlan& plan) {
  const std::optional<ElementTypes> types = types_at_run_time(needs);
  for (size_t i = 0; types && i < plan.is_removed.size(); ++i) {
    const Registration& kernel = library.runtime->registrations[i];
    if (!plan.is_removed[i] || !plan.needed_ops.contains(kernel.op) || !takes_only_others(kernel, *types))
      continue;
    for (const auto& [constraint, its_types] : kernel.types) {
      for (const std::string& type : its_types) {
        if (!types->contains(onnx_element_type(type)))
          plan.removed_types[every_op].emplace(onnx_element_type(type));
      }
    }
  }
}

}  // namespace tare
