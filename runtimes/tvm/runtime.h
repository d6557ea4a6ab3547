// The parts that runtime.cpp puts together for TVM.
#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

extern const Runtime tvm_runtime;

namespace feature {
inline constexpr Feature runtime{"runtime"}, compiled_model{"model"};  // a library is either, or both
inline constexpr Feature graph_executor{"graph"}, virtual_machine{"vm"}, rpc{"rpc"};
inline constexpr Feature packed_calls{"packed"}, ffi_calls{"ffi"};  // before 0.21, and from it on
}  // namespace feature

void read_tvm_kernels(const Program& program, Instance& runtime, Workers& workers);

extern const ModelFormat tvm_graph_format;
extern const ModelFormat tvm_params_format;

extern const NeedRules tvm_needs;
extern const SavingRules tvm_savings;
extern const RuleSet tvm_rules;
extern const RecipeWriter tvm_recipe;

}  // namespace tare
