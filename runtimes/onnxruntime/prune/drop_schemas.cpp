// The runtime refuses a model that names an op with no schema. But its optimiser takes the schemas of its own
// nodes for granted. So what stays is closed under its rewrites, for any opset and type: then no model that
// loads, pruned for or not, can make it reach for one that is gone.
#include <algorithm>

#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/optimiser.h"
#include "runtimes/onnxruntime/prune/passes.h"
#include "runtimes/onnxruntime/prune/schema_builders.h"

namespace tare {
namespace {

// The tables do not know what the ops of a later opset expand into.
bool is_beyond_tables(const Model* model) {
  const auto opset = model->opsets.find(std::string(onnx_default_domain));
  return opset != model->opsets.end() && opset->second > newest_onnx_opset(onnx_default_domain);
}

// Ops of one name stay or go together, as those for channels last are copies of the standard ones.
std::set<std::string> names_in_reach(const Library& library, const Needs& needs, const PrunePlan& plan) {
  std::set<std::string> names{"Constant"};
  for (const Need& need : needs.ops) names.insert(need.op.name);
  // Even where an op has a kernel, its types may be inferred through its body.
  for (const Model* model : needs.models) {
    std::vector<ModelOp> untyped;
    for (const ModelOp& op : ops_for_runtime(*model, *library.runtime->definition))
      untyped.push_back({op.op});
    for (const AddedOp& added : ops_added_at_load(Model{.opsets = model->opsets}, untyped, nullptr))
      names.insert(added.op.name);
  }
  for (size_t i = 0; i < plan.is_removed.size(); ++i) {
    if (!plan.is_removed[i]) names.insert(library.runtime->registrations[i].op.name);
  }
  for (size_t before = 0; before != names.size();) {
    before = names.size();
    std::vector<ModelOp> ops;
    for (const auto& [op, versions] : onnx_schemas()) {
      if (names.contains(op.name)) ops.push_back({op});
    }
    for (const AddedOp& added : ops_added_by_rewrites(ops)) names.insert(added.op.name);
  }
  return names;
}

}  // namespace

void drop_onnx_schemas(const Library& library, const Needs& needs, PrunePlan& plan) {
  if (library.runtime->features.contains(feature::minimal) ||
      std::ranges::any_of(needs.models, is_beyond_tables))
    return;
  const std::set<std::string> kept = names_in_reach(library, needs, plan);
  const std::map<std::string, std::vector<Cut>> cuts = find_schema_cuts(*library.program);
  for (const auto& [op, versions] : onnx_schemas()) {
    const auto found = cuts.find(op.name);
    if (found == cuts.end() || kept.contains(op.name)) continue;
    plan.removed_schemas.insert(op);
    plan.cuts.insert(plan.cuts.end(), found->second.begin(), found->second.end());
  }
}

}  // namespace tare
