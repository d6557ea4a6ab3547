// TensorFlow and Flex have a kernel for each op and combination of types, and a build can keep any set of
// them.
#include "runtimes/tensorflow/needs.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/need_rules.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

void close_tensorflow_needs(const Instance* library, NeedTable& table) {
  add_tensorflow_ops("", table);
  if (library == nullptr || !table.so_far().contains({"", "SymbolicGradient"})) return;
  for (const Registration& kernel : library->registrations)
    table.keep(kernel.op, {}, "SymbolicGradient expands, as the model loads, into ops that it does not name");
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

void add_tensorflow_ops(const std::string& domain, NeedTable& table) {
  const auto is_needed = [&](std::string_view name) {
    return name == "*" || table.so_far().contains({domain, std::string(name)});
  };
  for (const auto& row : runtime_table("tensorflow/data/added_ops.tsv")) {
    if (std::ranges::none_of(split(row[0], ' '), is_needed)) continue;
    for (const std::string_view name : split(row[1], ' ')) {
      if (domain == "flex" || name != "TfLiteSubgraphExecute")
        table.keep({domain, std::string(name)}, {}, std::string(row[2]));
    }
  }
}

Retention retention_by_types(const Instance& /*runtime*/, const Needs& /*needs*/, const Need* need,
                             const Registration& kernel) {
  if (need == nullptr) return Retention::dropped_by_ops;
  const auto takes = [&](const NodeTypes& node) { return takes_node(kernel, node); };
  return std::ranges::any_of(nodes_of(*need), takes) ? Retention::kept : Retention::dropped_by_types;
}

std::optional<Mismatch> check_tensorflow_op(const Instance& runtime, const Model& model, const ModelOp& op) {
  if (runtime.features.contains(feature::framework)) return std::nullopt;
  // These are rewritten before any kernel is looked up.
  if (op.op.name == "AccumulateNV2" || op.op.name == "ParallelConcat") return std::nullopt;
  // A header names internal ops that not every version has.
  if (model.is_op_list() && op.op.name.starts_with('_')) return std::nullopt;
  Kernels kernels = kernels_of(runtime, op.op);
  std::erase_if(kernels, [](const Registration* kernel) { return !runs_on_cpu(*kernel); });
  std::optional<Mismatch> doubtful;
  for (const NodeTypes& node : op.nodes.empty() ? std::vector<NodeTypes>(1) : op.nodes) {
    if (std::ranges::any_of(kernels, [&](const Registration* kernel) { return takes_node(*kernel, node); }))
      continue;
    Mismatch mismatch{Gap::op, std::string(absent_reason)};
    if (!kernels.empty())
      mismatch = {Gap::type, fmt::format("needs a kernel for {}", deciding_types(kernels, node))};
    if (node.version == in_uncalled_function) {
      mismatch.reason += ", though only in a function that the graph never calls";
    } else if (runtime.features.contains(feature::shared_registry)) {
      mismatch.reason += ", though another of TensorFlow's libraries may register it";
    } else {
      return mismatch;
    }
    mismatch.certain = false;
    doubtful = std::move(mismatch);
  }
  return doubtful;
}

const NeedRules tensorflow_needs{.close_needs = close_tensorflow_needs,
                                 .retention_of = retention_by_types,
                                 .check_op = check_tensorflow_op,
                                 .model_loaders = "TF_GraphImportGraphDef TF_LoadSessionFromSavedModel",
                                 .graph_builders =
                                     "org.tensorflow.Graph.opBuilder org.tensorflow.Graph.addGradients "
                                     "org.tensorflow.op.Ops.create org.tensorflow.op.Scope.<init>",
                                 .builders_package = "org.tensorflow.op.",
                                 .binding_export = "Java_org_tensorflow_"};

}  // namespace tare
