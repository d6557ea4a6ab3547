#include "advisor/needs/needs.h"

#include <algorithm>

#include <utility>
#include "advisor/needs/imported_kernels.h"
#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"
#include "advisor/needs/ownership.h"
#include "analyzer/ml/model_names.h"
#include "analyzer/ml/op_lists/op_names.h"

namespace tare {
namespace {

// A plain list that suits several runtimes is for each that has all its ops; a file that could not be read,
// and whose name says nothing, may be for any.
bool is_for(const Model& model, const Runtime& runtime) {
  if (model.runtime != nullptr) return model.runtime == &runtime || model.runtime == runtime.host;
  return std::ranges::all_of(model.ops, [&](const ModelOp& op) {
    return !op.op.domain.empty() || resolve_op_name(runtime, op.op.name).has_value();
  });
}

bool are_namesakes(const Model& a, const Model& b) {
  return parse_model_name(a.path).stem == parse_model_name(b.path).stem;
}

// Two models of one package may share a name and differ; one that the user passes is its clear copy.
bool is_copy_of(const Model& readable, const Model& unreadable) {
  return readable.is_given && readable.gap.empty() && are_namesakes(readable, unreadable);
}

// Only a clear copy surely stands in for an unreadable model. An op list, or a model of another name, leaves
// a doubt for the user to settle.
void apply_stand_ins(const Inventory& inventory, Needs& needs) {
  const std::vector<const Model*> all = needs.unreadable;
  const bool has_list = std::ranges::any_of(needs.models, [](const Model* model) {
    return model->is_op_list() && !(model->ops.empty() && model->types.empty());
  });
  // A copy stands in for one file: with too few for a name, it is not known which is left.
  std::erase_if(needs.unreadable, [&](const Model* unreadable) {
    const auto copies = std::ranges::count_if(
        needs.models, [&](const Model* model) { return is_copy_of(*model, *unreadable); });
    const auto namesakes =
        std::ranges::count_if(all, [&](const Model* other) { return are_namesakes(*other, *unreadable); });
    const bool is_mere_suspect = unreadable->format == nullptr && !unreadable->is_given;
    return copies >= namesakes || (unreadable->readable && has_list) ||
           (is_mere_suspect && inventory.has_all_models);
  });
  const auto spare_models = std::ranges::count_if(needs.models, [&](const Model* model) {
    const auto is_copy = [&](const Model* unreadable) { return is_copy_of(*model, *unreadable); };
    return model->is_given && !model->is_op_list() && model->gap.empty() &&
           std::ranges::none_of(all, is_copy);
  });
  if (has_list || (spare_models >= std::ssize(needs.unreadable) &&
                   std::ranges::none_of(needs.unreadable, &Model::is_given)))
    needs.stood_in_for = std::exchange(needs.unreadable, {});
}

}  // namespace

Need& NeedTable::widen(const OpId& op, const std::set<int>& versions, const ModelOp* typed_use) {
  const auto [entry, is_new] = needs_.try_emplace(op, Need{.op = op});
  Need& need = entry->second;
  if (versions.empty()) {
    need.versions.clear();
  } else if (is_new || !need.versions.empty()) {
    need.versions.insert(versions.begin(), versions.end());
  }
  if (typed_use == nullptr || typed_use->types.empty()) {
    need.types.clear();
    need.uses.clear();
  } else if (is_new || !need.types.empty()) {
    need.types.insert(typed_use->types.begin(), typed_use->types.end());
    need.uses.push_back(typed_use);
  }
  return need;
}

void NeedTable::add(const Model& model, const ModelOp& op, const std::set<int>& versions, bool limits_types) {
  // `op` is a copy, whose domain the rules may have changed.
  auto original = std::ranges::find(model.ops, op.op, &ModelOp::op);
  if (original == model.ops.end()) {
    original = std::ranges::find_if(
        model.ops, [&](const ModelOp& each) { return each.op.name == op.op.name && each.types == op.types; });
  }
  const bool is_typed = limits_types && op.all_types_known && original != model.ops.end();
  Need& need = widen(op.op, versions, is_typed ? &*original : nullptr);
  if (std::ranges::count(need.needed_by, model.path) == 0) need.needed_by.push_back(model.path);
}

void NeedTable::keep(const OpId& op, const std::set<int>& versions, const std::string& reason) {
  Need& need = widen(op, versions, nullptr);
  if (!need.kept_because) need.kept_because = reason;
}

std::vector<Need> NeedTable::sorted() && {
  std::vector<Need> result;
  for (auto& [op, need] : needs_) {
    if (!need.needed_by.empty()) need.kept_because.reset();
    result.push_back(std::move(need));
  }
  return result;
}

const Need* Needs::find(const OpId& op) const {
  const auto found = std::ranges::lower_bound(ops, op, {}, &Need::op);
  return found != ops.end() && found->op == op ? &*found : nullptr;
}

std::vector<ModelOp> ops_for_runtime(const Model& model, const Runtime& runtime) {
  std::vector<ModelOp> ops = model.ops;
  for (ModelOp& op : ops) {
    if (model.runtime == nullptr && op.op.domain.empty())
      op.op = resolve_op_name(runtime, op.op.name).value_or(op.op);
  }
  if (const auto select = runtime.needs->select_ops) select(model, ops);
  return ops;
}

Needs find_needs(const Inventory& inventory, const Runtime& runtime, const Library* library) {
  const NeedRules& rules = *runtime.needs;
  Needs needs;
  bool has_own_model = false;
  for (const Model& model : inventory.models) {
    if (library != nullptr && rules.is_for != nullptr && !rules.is_for(inventory, *library, model)) continue;
    if (library != nullptr && lies_in_another_app(inventory, *library, model)) continue;
    if (!is_for(model, runtime)) continue;
    const auto standing =
        rules.is_for != nullptr ? Ownership::Standing::own : ownership_of(inventory, library, model).standing;
    if (model.readable) needs.models.push_back(&model);
    has_own_model |= model.readable && (standing == Ownership::Standing::own || inventory.has_all_models);
    if ((!model.readable || !model.gap.empty()) && standing != Ownership::Standing::foreign)
      needs.unreadable.push_back(&model);
  }
  apply_stand_ins(inventory, needs);
  needs.known = has_own_model && needs.unreadable.empty();

  NeedTable table;
  const Instance* kernels = library != nullptr && library->runtime ? &*library->runtime : nullptr;
  for (const Model* model : needs.models) rules.add_model(*model, runtime, kernels, table);
  for (const Library& each : inventory.libraries) {
    if ((library != nullptr && &each != library) || !each.holds(runtime)) continue;
    for (const auto& [op, importer] : imported_kernels(inventory, each)) {
      table.keep(op, {}, importer->path + " imports its kernel");
    }
  }
  if (rules.close_needs != nullptr && !needs.models.empty()) rules.close_needs(kernels, table);
  needs.ops = std::move(table).sorted();
  return needs;
}

Needs find_needs(const Inventory& inventory, const Library& library) {
  return find_needs(inventory, *library.runtime->definition, &library);
}

}  // namespace tare
