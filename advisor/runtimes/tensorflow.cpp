// TensorFlow and Flex have a kernel for each op and combination of types, and a build can keep any set of
// them.
#include "advisor/runtimes/tensorflow.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/missing_ops.h"
#include "advisor/runtimes/policies.h"
#include "analyzer/models/tensorflow_node.h"
#include "analyzer/runtimes/clues.h"
#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

void add_runtime_ops(const std::string& domain, NeedTable& table) {
  const auto is_needed = [&](std::string_view name) {
    return name == "*" || table.so_far().contains({domain, std::string(name)});
  };
  for (const auto& row : upstream_rows("tensorflow_added_ops.tsv")) {
    if (std::ranges::none_of(split(row[0], ' '), is_needed)) continue;
    for (const std::string_view name : split(row[1], ' ')) {
      if (domain == "flex" || name != "TfLiteSubgraphExecute")
        table.keep({domain, std::string(name)}, {}, std::string(row[2]));
    }
  }
}

void close_tensorflow_needs(const Runtime* library, NeedTable& table) {
  add_runtime_ops("", table);
  if (library == nullptr || !table.so_far().contains({"", "SymbolicGradient"})) return;
  for (const Registration& kernel : library->registrations)
    table.keep(kernel.op, {}, "SymbolicGradient expands, as the model loads, into ops that it does not name");
}

// A Flex library that no model calls needs nothing at all.
void close_flex_needs(const Runtime* /*library*/, NeedTable& table) {
  if (!table.so_far().empty()) add_runtime_ops("flex", table);
}

void select_flex_ops(const Model& model, std::vector<ModelOp>& ops) {
  if (model.runtime == "flex")
    for (ModelOp& op : ops) op.op.domain = "flex";
  std::erase_if(ops, [](const ModelOp& op) { return op.op.domain != "flex"; });
}

Fate fate_of(const Runtime& /*runtime*/, const Needs& /*needs*/, const Need* need,
             const Registration& kernel) {
  if (need == nullptr) return Fate::dropped_by_ops;
  const auto takes = [&](const NodeTypes& node) { return takes_node(kernel, node); };
  return std::ranges::any_of(nodes_of(*need), takes) ? Fate::kept : Fate::dropped_by_types;
}

// "T=int64": only the attributes that some kernel of the op cares about.
std::string deciding_types(const Kernels& kernels, const NodeTypes& node) {
  std::vector<std::string> parts;
  for (const auto& constraint : node.constraints) {
    const auto cares = [&](const Registration* kernel) { return kernel->types.contains(constraint.first); };
    if (std::ranges::any_of(kernels, cares)) parts.push_back(constraint.first + "=" + constraint.second);
  }
  return join(parts, " with ");
}

std::optional<Shortfall> check_op(const Runtime& runtime, const Model& model, const ModelOp& op) {
  if (runtime.features.contains("framework")) return std::nullopt;
  // These are rewritten before any kernel is looked up.
  if (op.op.name == "AccumulateNV2" || op.op.name == "ParallelConcat") return std::nullopt;
  // A header names internal ops that not every version has.
  if (model.format == "ops" && op.op.name.starts_with('_')) return std::nullopt;
  Kernels kernels = kernels_of(runtime, op.op);
  std::erase_if(kernels, [](const Registration* kernel) { return !runs_on_cpu(*kernel); });
  std::optional<Shortfall> doubtful;
  for (const NodeTypes& node : op.nodes.empty() ? std::vector<NodeTypes>(1) : op.nodes) {
    if (std::ranges::any_of(kernels, [&](const Registration* kernel) { return takes_node(*kernel, node); }))
      continue;
    Shortfall shortfall{Gap::op, std::string(absent_reason)};
    if (!kernels.empty())
      shortfall = {Gap::type, fmt::format("needs a kernel for {}", deciding_types(kernels, node))};
    if (node.version == in_uncalled_function) {
      shortfall.reason += ", though only in a function that the graph never calls";
    } else if (runtime.features.contains("shared registry")) {
      shortfall.reason += ", though another of TensorFlow's libraries may register it";
    } else {
      return shortfall;
    }
    shortfall.certain = false;
    doubtful = std::move(shortfall);
  }
  return doubtful;
}

}  // namespace

bool takes_node(const Registration& kernel, const NodeTypes& node) {
  return std::ranges::all_of(node.constraints, [&](const auto& constraint) {
    const auto allowed = kernel.types.find(constraint.first);
    return allowed == kernel.types.end() || allowed->second.empty() ||
           std::ranges::count(allowed->second, constraint.second) != 0;
  });
}

std::vector<NodeTypes> nodes_of(const Need& need) {
  std::vector<NodeTypes> nodes;
  for (const ModelOp* use : need.uses) {
    if (use->nodes.empty()) nodes.emplace_back();
    nodes.insert(nodes.end(), use->nodes.begin(), use->nodes.end());
  }
  if (nodes.empty()) nodes.emplace_back();
  return nodes;
}

bool runs_on_cpu(const Registration& kernel) {
  return kernel.provider == "CPU" || kernel.provider == "DEFAULT";
}

std::vector<OpId> flex_ops_of(const Model& model) {
  std::vector<OpId> ops;
  for (const ModelOp& op : model.ops)
    if (op.op.domain == "flex") ops.push_back(op.op);
  return ops;
}

bool has_flex_delegate(const Library& library) {
  const auto creates_it = [](const std::string& symbol) {
    return symbol == "TF_AcquireFlexDelegate" ||
           symbol.starts_with("Java_org_tensorflow_lite_flex_FlexDelegate_");
  };
  if (std::ranges::any_of(library.exports, creates_it)) return true;
  if (!library.runtime) return false;
  return library.runtime->name == "flex" ||
         (library.runtime->embedded && library.image && has_text(*library.image, {"TfLiteFlexDelegate"}));
}

const RuntimePolicy tensorflow_policy{.close_needs = close_tensorflow_needs,
                                      .fate_of = fate_of,
                                      .check_op = check_op,
                                      .model_loaders = "TF_GraphImportGraphDef TF_LoadSessionFromSavedModel",
                                      .binding_export = "Java_org_tensorflow_"};

const RuntimePolicy flex_policy{.also_serves = "tflite",
                                .select_ops = select_flex_ops,
                                .close_needs = close_flex_needs,
                                .fate_of = fate_of,
                                .check_op = check_op};

}  // namespace tare
