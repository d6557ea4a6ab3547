#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/need_rules.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/optimiser.h"
#include "runtimes/onnxruntime/prune/passes.h"
#include "runtimes/onnxruntime/reduced_builds.h"
#include "runtimes/onnxruntime/release_limits.h"
#include "runtimes/onnxruntime/runtime.h"
#include "runtimes/onnxruntime/type_limits.h"

namespace tare {
namespace {

// The runtime turns a Constant into a weight as it loads.
void select_ops(const Model& /*model*/, std::vector<ModelOp>& ops) {
  std::erase_if(
      ops, [](const ModelOp& op) { return op.op.domain == onnx_default_domain && op.op.name == "Constant"; });
}

std::set<int> kernel_versions(const Model& model, const ModelOp& op) {
  // An .ort file and a config state the versions that kernels are matched on.
  if (model.format != &onnx_format) return op.versions;
  std::set<int> versions;
  for (const int opset : op.versions) versions.merge(versions_to_keep(op.op, opset));
  return versions;
}

void add_model(const Model& model, const Runtime& runtime, const Instance* library, NeedTable& table) {
  const bool is_minimal = library != nullptr && library->features.contains(feature::minimal);
  // A plain list beside a minimal build can only describe .ort files.
  const bool is_rewritten = model.optimised_at_load && !(model.is_op_list() && is_minimal);
  const std::vector<ModelOp> ops = ops_for_runtime(model, runtime);
  // The optimiser changes types too, so those in the file set no limit.
  for (const ModelOp& op : ops) table.add(model, op, kernel_versions(model, op), !is_rewritten);
  if (!is_rewritten) return;
  for (const AddedOp& added : ops_added_at_load(model, ops, library)) {
    table.keep(added.op, added.versions, added.reason);
  }
}

// Upstream's script edits only these providers' tables.
bool is_filtered(const Registration& kernel) {
  return kernel.provider.empty() || kernel.provider == "CPUExecutionProvider" ||
         kernel.provider == "CUDAExecutionProvider";
}

// Only a basic minimal build does without: accelerators and .onnx files both need the layout passes.
bool keeps_layout_ops(const Instance& runtime, const Needs& needs) {
  return !runtime.features.contains(feature::minimal) ||
         std::ranges::any_of(std::array{feature::nnapi, feature::xnnpack, feature::webgpu},
                             [&](Feature each) { return runtime.features.contains(each); }) ||
         std::ranges::any_of(needs.models, [](const Model* model) { return model->format == &onnx_format; });
}

bool is_layout_op(const OpId& op) {
  static const auto rows = runtime_table("onnxruntime/data/layout_ops.tsv");
  return std::ranges::count(rows, display_name(op), [](const auto& row) { return row.front(); }) != 0;
}

bool is_forced(const Instance& runtime, const Needs& needs, const OpId& op) {
  return is_layout_op(op) && keeps_layout_ops(runtime, needs);
}

bool is_whitelisted(const Need& need, const Registration& kernel) {
  return need.versions.empty() ||
         std::ranges::any_of(need.versions, [&](int version) { return has_version(kernel, version); });
}

Retention retention_of(const Instance& runtime, const Needs& needs, const Need* need,
                       const Registration& kernel) {
  if (!is_filtered(kernel) || is_forced(runtime, needs, kernel.op)) return Retention::kept;
  if (need == nullptr || !is_whitelisted(*need, kernel)) return Retention::dropped_by_ops;
  return keeps_kernel(type_limit_of(*need), kernel) ? Retention::kept : Retention::dropped_by_types;
}

std::optional<std::string> why_kept(const Instance& runtime, const Needs& needs, const Kernels& kernels) {
  if (std::ranges::none_of(kernels, [](const Registration* kernel) { return is_filtered(*kernel); }))
    return "only " + kernels.front()->provider + " has it, and an op list does not filter that provider";
  if (is_forced(runtime, needs, kernels.front()->op))
    return "ONNX Runtime's build always keeps it, for changing a graph's layout";
  return std::nullopt;
}

// An open-ended ONNX kernel cannot know of the op's later versions, so it serves only its first.
bool serves(const Registration& kernel, int version) {
  return version >= kernel.first_version && version <= kernel.last_version.value_or(kernel.first_version);
}

bool takes_types(const Registration& kernel, const NodeTypes& node, bool casts_float16) {
  return std::ranges::all_of(node.constraints, [&](const auto& constraint) {
    const auto& [name, type] = constraint;
    const auto allowed = kernel.types.find(name);
    if (allowed == kernel.types.end() || allowed->second.empty()) return true;
    const auto allows = [&](std::string_view one) { return std::ranges::count(allowed->second, one) != 0; };
    return allows(type) || (casts_float16 && type == "tensor(float16)" && allows("tensor(float)"));
  });
}

std::optional<Mismatch> check_kernels(Kernels kernels, const NodeTypes& node, int version,
                                      bool casts_float16) {
  if (kernels.empty()) return Mismatch{Gap::op, std::string(absent_reason)};
  const Kernels all = kernels;
  std::erase_if(kernels,
                [&](const Registration* kernel) { return version != 0 && !serves(*kernel, version); });
  if (kernels.empty()) return version_mismatch(all, version);
  const auto takes = [&](const Registration* kernel) { return takes_types(*kernel, node, casts_float16); };
  if (std::ranges::any_of(kernels, takes)) return std::nullopt;
  std::set<std::string_view> types;
  for (const auto& [name, type] : node.constraints) types.insert(onnx_element_type(type));
  return Mismatch{Gap::type,
                  fmt::format("needs a kernel for {}, which the library lacks", join(types, " with "))};
}

// Whether the optimiser usually removes such a node before kernels are looked up.
bool is_removable(const Model& model, const OpId& op, const NodeTypes& node) {
  if (op.domain != onnx_default_domain) return false;
  if (op.name != "Cast") {
    return op.name == "BatchNormalization" || op.name == "Dropout" || op.name == "Identity" ||
           op.name == "Shape";
  }
  const bool may_fuse = std::ranges::count(model.ops, OpId{op.domain, "MatMulInteger"}, &ModelOp::op) != 0;
  return may_fuse || (!node.inputs.empty() && !node.inputs[0].empty() && node.inputs == node.outputs);
}

// Opset 0 stands for any.
std::optional<Mismatch> check_onnx_node(const Instance& runtime, const Model& model, const OpId& op,
                                        const NodeTypes& node) {
  const int version =
      model.format == &ort_format || node.version == 0 ? node.version : since_version(op, node.version);
  const Kernels kernels = kernels_of(runtime, op);
  if (!kernels.empty() && std::ranges::all_of(kernels, &Registration::is_dormant))
    return Mismatch{Gap::other_cpu, "registered only on x86_64"};
  Kernels on_cpu = kernels;
  std::erase_if(on_cpu, [](const Registration* kernel) { return !is_on_cpu(*kernel); });
  auto mismatch = check_kernels(on_cpu, node, version, model.optimised_at_load);
  if (!mismatch) return std::nullopt;
  if (newest_onnx_opset(op.domain) == 0) return Mismatch{Gap::custom_op, mismatch->reason, false};
  // A reduced build keeps its accelerators' kernels whether or not they are wanted, so they excuse nothing.
  const bool may_be_for_accelerator = op.domain == "com.ms.internal.nhwc" || !is_reduced(runtime);
  if (may_be_for_accelerator && !check_kernels(kernels, node, version, model.optimised_at_load)) {
    mismatch = {mismatch->gap, "only an accelerator has a kernel, so the app must enable that", false};
  }
  if (model.format == &ort_format) return mismatch;  // already expanded and optimised

  const int newest = newest_onnx_opset(op.domain);
  if (const Expansion* expansion = find_expansion(op, version != 0 ? version : since_version(op, newest))) {
    for (const OpId& inner : expansion->always) {
      const auto opset = model.opsets.find(inner.domain);
      const NodeTypes any{.version = opset == model.opsets.end() ? 0 : opset->second};
      if (any.version != 0 && find_onnx_schema(inner, any.version) == nullptr) continue;
      const auto deeper = check_onnx_node(runtime, model, inner, any);
      if (!deeper || !deeper->certain || deeper->gap != Gap::op) continue;
      mismatch->reason += fmt::format("; it expands into {}, which is missing too", display_name(inner));
      return mismatch;
    }
    return std::nullopt;
  }
  if (mismatch->certain && is_removable(model, op, node)) {
    mismatch->reason += ", though the optimiser may remove its nodes";
    mismatch->certain = false;
  }
  return mismatch;
}

std::optional<Mismatch> check_op(const Instance& runtime, const Model& model, const ModelOp& op) {
  if (op.nodes.empty()) return check_onnx_node(runtime, model, op.op, {});
  std::optional<Mismatch> doubtful;
  for (const NodeTypes& node : op.nodes) {
    auto mismatch = check_onnx_node(runtime, model, op.op, node);
    if (mismatch && mismatch->certain) return mismatch;
    if (mismatch) doubtful = std::move(mismatch);
  }
  return doubtful;
}

std::optional<std::string> why_refused(const Model& model, const Instance& runtime) {
  if (!runtime.features.contains(feature::minimal))
    return runtime.version ? why_too_new(model, *runtime.version) : std::nullopt;
  if (model.format == &onnx_format) return "a minimal build of ONNX Runtime loads only .ort files";
  if (model.format_version.value_or(5) < 5 &&
      release_series(runtime.version.value_or("")) >= std::pair(1, 13)) {
    return fmt::format("it is in .ort format {}, which minimal builds have refused since 1.13",
                       *model.format_version);
  }
  return std::nullopt;
}

std::string_view fix_for_refused(const Instance& runtime) {
  return runtime.features.contains(feature::minimal)
             ? "Convert the .onnx with python -m onnxruntime.tools.convert_onnx_models_to_ort, or "
               "ship a full build of ONNX Runtime."
             : "Update the runtime, or export the model again with an older opset and IR version.";
}

// Upstream builds its minimal releases for size already, and all its Android releases with LTO.
bool is_lever_open(std::string_view lever, const Library& library, const Needs& needs) {
  const bool is_minimal = library.runtime->features.contains(feature::minimal);
  if (lever == "minimal")
    return !is_minimal &&
           std::ranges::all_of(needs.models, [](auto* model) { return model->format == &ort_format; });
  return lever == "os" ? !is_minimal : !library.android;
}

// Which nodes an accelerator's own passes make cannot be seen here. So it keeps all its kernels for ops
// outside the standard, and those that move and convert values at its borders.
bool is_kept_anyway(const Registration& kernel) {
  const bool is_accelerated = !kernel.provider.empty() && kernel.provider != "CPUExecutionProvider";
  return kernel.op.name.starts_with("Memcpy") ||
         (is_accelerated && (kernel.op.domain != "ai.onnx" || kernel.op.name == "Cast"));
}

}  // namespace

const NeedRules onnxruntime_needs{.select_ops = select_ops,
                                  .add_model = add_model,
                                  .retention_of = retention_of,
                                  .why_kept = why_kept,
                                  .check_op = check_op,
                                  .missing_optimizer_ops = missing_optimizer_ops,
                                  .why_unloadable = why_refused,
                                  .fix_for_unloadable = fix_for_refused,
                                  .model_loaders = "OrtGetApiBase",
                                  .binding_export = "Java_ai_onnxruntime_OrtSession_"};

const SavingRules onnxruntime_savings{
    .can_be_pruned = true,
    .survives_pruning = is_kept_anyway,
    .narrow_kernels = narrow_onnx_kernels,
    .cut_deeper =
        [](const Library& library, const Needs& needs, PrunePlan& plan) {
          note_removed_onnx_types(library, needs, plan);
          drop_onnx_schemas(library, needs, plan);
        },
    .optional_parts = {{feature::webgpu, "WebGPU", false, drop_webgpu_provider},
                       {feature::telemetry, "telemetry", false, drop_onnx_telemetry},
                       {feature::xnnpack, "XNNPACK", false, drop_xnnpack_provider},
                       {feature::nnapi, "NNAPI", false, drop_nnapi_provider}},
    .has_lever_effects = true,
    .is_lever_open = is_lever_open};

}  // namespace tare
