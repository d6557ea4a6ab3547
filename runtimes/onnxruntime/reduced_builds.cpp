#include "runtimes/onnxruntime/reduced_builds.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/needs.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/optimiser.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

// The optimiser fuses these at its default level without asking whether there is a kernel.
struct SureFusion {
  std::string_view first;
  std::string_view followers;
  std::string_view result;
  std::string_view later_result;  // what a later pass may turn that into
};
constexpr SureFusion sure_fusions[] = {
    {"Conv", "Relu Sigmoid Tanh LeakyRelu", "com.microsoft:FusedConv", "com.microsoft.nchwc:Conv"},
    {"Gemm", "Relu Sigmoid Tanh LeakyRelu", "com.microsoft:FusedGemm", "com.microsoft:FusedGemm"},
};

// No versions stand for any.
bool has_cpu_kernel(const Instance& runtime, const OpId& op, const std::set<int>& versions = {}) {
  return std::ranges::any_of(kernels_of(runtime, op), [&](const Registration* kernel) {
    const auto fits = [&](int version) { return has_version(*kernel, version); };
    return is_on_cpu(*kernel) && (versions.empty() || std::ranges::any_of(versions, fits));
  });
}

// Whether the optimiser of any full build for this CPU could make the op, and would then need its kernel.
bool is_usual_rewrite(const Library& library, const OpId& op) {
  if (op.domain == "com.microsoft.nchwc") return library.abi == "x86_64";
  const bool is_expanded = find_expansion(op, since_version(op, newest_onnx_opset(op.domain))) != nullptr;
  return !is_expanded && op.domain != "com.ms.internal.nhwc" &&
         !is_one_of(op.name, {"Identity", "MatMulNBits", "NhwcFusedConv"});
}

std::string sure_cause(const Instance& runtime, const Model& model, const OpId& op) {
  const bool is_quantised = std::ranges::any_of(
      model.ops, [](const ModelOp& each) { return each.op.name.ends_with("uantizeLinear"); });
  for (const SureFusion& fusion : sure_fusions) {
    if (is_quantised || display_name(op) != fusion.result ||
        has_cpu_kernel(runtime, parse_onnx_op(fusion.later_result)))
      continue;
    for (const std::string_view follower : split(fusion.followers, ' ')) {
      if (model.chained_ops.contains({std::string(fusion.first), std::string(follower)}))
        return fmt::format("the optimiser makes it of {} and {}", fusion.first, follower);
    }
  }
  return {};
}

}  // namespace

bool is_on_cpu(const Registration& kernel) {
  return kernel.provider.empty() || kernel.provider == "CPUExecutionProvider";
}

// Every full build has these, and no one app needs them all.
bool is_reduced(const Instance& runtime) {
  return std::ranges::any_of(split("Acos Add Conv Det LSTM MaxRoiPool Tan TopK", ' '),
                             [&](auto name) { return !has_cpu_kernel(runtime, parse_onnx_op(name)); });
}

std::vector<MissingOp> missing_optimizer_ops(const Library& library, const Model& model) {
  const Instance& runtime = *library.runtime;
  if (!model.optimised_at_load || !runtime.complete || runtime.features.contains(feature::minimal) ||
      !is_reduced(runtime))
    return {};
  PruneNote note = library.image ? read_prune_note(*library.image).value_or(PruneNote()) : PruneNote();
  const std::vector<ModelOp> ops = ops_for_runtime(model, *runtime.definition);
  std::vector<MissingOp> missing;
  for (const AddedOp& added : ops_added_at_load(model, ops, &runtime)) {
    if (std::ranges::count(ops, added.op, &ModelOp::op) != 0 ||
        has_cpu_kernel(runtime, added.op, added.versions) ||
        (!note.removed_ops.contains(added.op) && !is_usual_rewrite(library, added.op)))
      continue;
    const std::string cause = sure_cause(runtime, model, added.op);
    missing.push_back(
        {added.op, {model.path}, cause.empty() ? added.reason : cause, !cause.empty(), Gap::optimizer_op});
  }
  for (const ModelOp& op : ops) {
    std::vector<std::string> lost;
    std::ranges::set_intersection(op.types, note.removed_types[every_op], std::back_inserter(lost));
    if (!lost.empty() &&
        std::ranges::any_of(op.nodes, [&](const NodeTypes& node) { return may_be_expanded(op.op, node); }))
      missing.push_back(
          {op.op,
           {model.path},
           fmt::format("it may be expanded into ops whose kernels for {} were pruned", join(lost, " and ")),
           false,
           Gap::type});
  }
  return missing;
}

}  // namespace tare
