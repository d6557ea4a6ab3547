// The parts that runtime.cpp puts together for ExecuTorch.
#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

extern const Runtime executorch_runtime;

void read_executorch_kernels(const Program& program, Instance& runtime, Workers& workers);

// Names as in EXECUTORCH_SELECT_OPS_LIST.
std::optional<Model> read_executorch_op_list(std::string_view text);

extern const ModelFormat pte_format;

extern const NeedRules executorch_needs;
extern const SavingRules executorch_savings;
extern const RuleSet executorch_rules;
extern const RecipeWriter executorch_recipe;
extern const Runner executorch_runner;
extern const BenchmarkTool executorch_benchmark;

}  // namespace tare
