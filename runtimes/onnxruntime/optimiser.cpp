// A build reduced to the ops in a .onnx file often cannot load that file: the runtime first expands the nodes
// that it has no kernel for, then fuses and re-lays-out the rest, and which of its passes fire depends on its
// version, the CPU and the app's options. So no graph is rewritten here. Each table row says "a model with
// these ops may come to need those", and rows are applied to the set of ops until it stops growing. That
// keeps an op whenever its ingredients are present, adjacent or not: a few kernels too many, and none too
// few.
#include "runtimes/onnxruntime/optimiser.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"

namespace tare {
namespace {

constexpr std::string_view type_prefix = "type:";

std::vector<OpId> parse_ops(std::string_view column) {
  std::vector<OpId> ops;
  for (const std::string_view name : split(column, ' ')) {
    if (name != "-") ops.push_back(parse_onnx_op(name));
  }
  return ops;
}

// Other arguments that a float kernel takes, such as axes, are int64.
bool is_float_node(const NodeTypes& node) {
  const auto fits = [](const std::string& type) {
    return type.empty() || type == "tensor(float)" || type == "tensor(int64)";
  };
  return !node.inputs.empty() && node.inputs[0] == "tensor(float)" && std::ranges::all_of(node.inputs, fits);
}

class Closure {
 public:
  Closure(const Model& model, const std::vector<ModelOp>& ops, const Instance* library, bool expands = true)
      : model_(model), library_(library), expands_(expands) {
    for (const ModelOp& op : ops) present_.insert(op.op);
    for (const ModelOp& op : ops) {
      const bool only_float = !op.nodes.empty() && std::ranges::all_of(op.nodes, is_float_node);
      expand(op.op, only_float || (op.types.empty() && only_floats()));
    }
    static const auto rewrites = runtime_table("onnxruntime/data/rewrites.tsv");
    for (size_t before = 0; before != present_.size();) {
      before = present_.size();
      for (const auto& row : rewrites) {
        if (!applies(row.at(0))) continue;
        for (const OpId& op : parse_ops(row.at(1))) {
          // The optimiser only makes nodes that a full build can run; but those that it fuses before the
          // nodes are assigned to kernels may be expanded again.
          if (add(op, std::string(row.at(2)))) expand(op, only_floats());
        }
      }
    }
  }

  std::vector<AddedOp> added() && { return std::move(added_); }

 private:
  // A plain list of ops says nothing of types, so it may have any.
  bool may_have_type(std::string_view type) const {
    return model_.types.empty() || model_.types.contains(std::string(type));
  }

  bool only_floats() const {
    return !may_have_type("float16") && !may_have_type("bfloat16") && !may_have_type("double");
  }

  bool has(std::string_view term) const {
    if (term.starts_with(type_prefix)) return may_have_type(term.substr(type_prefix.size()));
    const OpId op = parse_onnx_op(term);
    // Passes treat ONNX Runtime's own quantiser like the standard one.
    const bool has_twin = op.name == "DequantizeLinear" && present_.contains({"com.microsoft", op.name});
    return term == "always" || present_.contains(op) || has_twin;
  }

  bool applies(std::string_view condition) const {
    return std::ranges::all_of(split(condition, ' '), [&](std::string_view term) {
      return std::ranges::any_of(split(term, '|'), [&](std::string_view choice) { return has(choice); });
    });
  }

  // New nodes take the model's opset. The runtime picks the version in its own domains, and in any that the
  // model does not import.
  std::optional<int> opset_for(const OpId& op) const {
    const auto found = model_.opsets.find(op.domain);
    const bool is_models_choice = op.domain == onnx_default_domain && found != model_.opsets.end();
    return is_models_choice ? std::optional(found->second) : std::nullopt;
  }

  bool add(const OpId& op, std::string reason) {
    const auto opset = opset_for(op);
    if (opset && find_onnx_schema(op, *opset) == nullptr) return false;
    present_.insert(op);
    if (!recorded_.insert(op).second) return false;
    added_.push_back({op, opset ? versions_to_keep(op, *opset) : std::set<int>(), std::move(reason)});
    return true;
  }

  bool library_lacks(const OpId& op) const {
    return library_ != nullptr && std::ranges::count(library_->registrations, op, &Registration::op) == 0;
  }

  void expand(const OpId& op, bool only_float) {
    const auto schemas = onnx_schemas().find(op);
    if (!expands_ || schemas == onnx_schemas().end()) return;
    const auto opset = opset_for(op);
    for (const OnnxSchema& schema : schemas->second) {
      if (opset && schema.since_version != since_version(op, *opset)) continue;
      const Expansion* expansion = find_expansion(op, schema.since_version);
      if (expansion == nullptr || (expansion->has_float_kernel && only_float && !library_lacks(op))) continue;
      const std::string reason = fmt::format(
          "where no kernel fits {}, the runtime expands it into this op and others", display_name(op));
      for (const auto* part : {&expansion->always, &expansion->sometimes}) {
        for (const OpId& inner : *part) {
          if (add(inner, reason)) expand(inner, only_float);
        }
      }
    }
  }

  const Model& model_;
  const Instance* library_;
  bool expands_;
  std::set<OpId> present_;
  std::set<OpId> recorded_;
  std::vector<AddedOp> added_;
};

}  // namespace

std::vector<AddedOp> ops_added_at_load(const Model& model, const std::vector<ModelOp>& ops,
                                       const Instance* library) {
  return ops.empty() ? std::vector<AddedOp>() : Closure(model, ops, library).added();
}

std::vector<AddedOp> ops_added_by_rewrites(const std::vector<ModelOp>& ops) {
  return Closure(Model(), ops, nullptr, false).added();
}

const Expansion* find_expansion(const OpId& op, int since_version) {
  static const auto expansions = [] {
    std::map<std::pair<OpId, int>, Expansion> table;
    for (const auto& row : runtime_table("onnxruntime/data/onnx_functions.tsv")) {
      const OpId id{std::string(row.at(0)), std::string(row.at(1))};
      table[{id, std::stoi(std::string(row.at(2)))}] = {row.at(3) == "yes", parse_ops(row.at(4)),
                                                        parse_ops(row.at(5))};
    }
    return table;
  }();
  const auto found = expansions.find({op, since_version});
  return found == expansions.end() ? nullptr : &found->second;
}

bool may_be_expanded(const OpId& op, const NodeTypes& node) {
  const Expansion* expansion = find_expansion(op, since_version(op, node.version));
  return expansion != nullptr &&
         !(expansion->has_float_kernel && !node.inputs.empty() && node.inputs[0] == "tensor(float)");
}

int since_version(const OpId& op, int opset) {
  const OnnxSchema* schema = find_onnx_schema(op, opset);
  return schema == nullptr ? opset : schema->since_version;
}

std::set<int> versions_to_keep(const OpId& op, int opset) {
  // The op may have changed again in an opset that is newer than the table.
  const bool is_beyond_table =
      op.domain.starts_with(onnx_default_domain) && opset > newest_onnx_opset(op.domain);
  if (is_beyond_table) return {since_version(op, opset), opset};
  return {since_version(op, opset)};
}

}  // namespace tare
