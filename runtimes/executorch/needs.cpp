// ExecuTorch has one registry for a process, which any library may add kernels to. Its build selects single
// ops only from the portable and optimised kernels, and takes or leaves each other set whole.
#include <algorithm>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"
#include "advisor/savings/saving_rules.h"
#include "runtimes/executorch/ops.h"
#include "runtimes/executorch/runtime.h"

namespace tare {
namespace {

std::optional<std::string> why_set_stays(const Needs& needs, const OpId& op) {
  const KernelSet set = kernel_set_of(op.name);
  if (set == KernelSet::selectable) return std::nullopt;
  if (set == KernelSet::primitive)
    return "it is one of the runtime's primitive ops, which an op list does not filter";
  if (set == KernelSet::foreign)
    return "it is not part of ExecuTorch's own build, so an op list does not filter it";
  for (const Need& need : needs.ops) {
    if (kernel_set_of(need.op.name) == set)
      return "ExecuTorch's build takes it together with " + need.op.name;
  }
  return std::nullopt;
}

Retention retention_of(const Instance& /*runtime*/, const Needs& needs, const Need* need,
                       const Registration& kernel) {
  return need != nullptr || why_set_stays(needs, kernel.op) ? Retention::kept : Retention::dropped_by_ops;
}

std::optional<std::string> why_kept(const Instance& /*runtime*/, const Needs& needs, const Kernels& kernels) {
  return why_set_stays(needs, kernels.front()->op);
}

std::optional<Mismatch> check_op(const Instance& runtime, const Model& model, const ModelOp& op) {
  std::optional<Mismatch> mismatch = check_presence(runtime, model, op);
  if (!mismatch) return std::nullopt;
  if (kernel_set_of(op.op.name) == KernelSet::foreign)
    return Mismatch{Gap::custom_op, mismatch->reason, false};
  if (runtime.features.contains(feature::add_on))
    return Mismatch{Gap::op, "it holds only a part of the kernels, and the runtime was not given", false};
  return mismatch;
}

// What all the libraries lack is told once, of the runtime's own.
bool is_supplied(const Inventory& inventory, const Library& library, Gap /*gap*/) {
  return library.runtime->features.contains(feature::add_on) &&
         std::ranges::any_of(neighbours_of(inventory, library), [](const Library* other) {
           return other->holds(executorch_runtime) && !other->runtime->features.contains(feature::add_on);
         });
}

// A build with no export list shows its kernels, and the libraries of mathematics that they are made from.
bool is_kernel_export(const Instance& /*runtime*/, std::string_view symbol) {
  constexpr size_t longest_blas_name = 7;  // such as sgemm_
  if (symbol.size() <= longest_blas_name && symbol.ends_with('_') && symbol.find_first_of("sdcz") == 0)
    return true;
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"5torch8executor6native", "5Eigen", "9pocketfft", "7cpublas",
                                              "2at3vec", "2at6native"},
      [&](std::string_view space) { return symbol.find(space) != std::string_view::npos; });
}

bool is_needed_by_tare(std::string_view symbol) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"6ModuleC1ERK", "6Module7executeERK", "10TensorImplC1",
                                              "K10executorch7runtime6Method9get_valueE", "7Program4loadE"},
      [&](std::string_view part) { return symbol.find(part) != std::string_view::npos; });
}

// The primitive ops are small, and the runtime itself is known by their names.
bool survives_pruning(const Registration& kernel) {
  const KernelSet set = kernel_set_of(kernel.op.name);
  return set == KernelSet::primitive || set == KernelSet::foreign;
}

}  // namespace

const NeedRules executorch_needs{
    .retention_of = retention_of,
    .why_kept = why_kept,
    .check_op = check_op,
    .is_supplied = is_supplied,
    .shares_kernels = true,
    .model_loaders = "executorch9extension6Module executorch7runtime7Program4load",
    .binding_export = "Java_org_pytorch_executorch_"};

const SavingRules executorch_savings{.can_be_pruned = true,
                                     .has_orphans = true,
                                     .survives_pruning = survives_pruning,
                                     .is_kernel_export = is_kernel_export,
                                     .is_needed_by_tare = is_needed_by_tare};

}  // namespace tare
