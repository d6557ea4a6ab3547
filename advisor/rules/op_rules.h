// The findings about one library's kernels and the models. docs/findings.md lists their ids.
#pragma once

#include <optional>

#include "advisor/needs.h"
#include "advisor/rules/rules.h"

namespace tare {

// A library that has a runtime. Its findings get its ABI.
struct RuntimeRuleInput {
  const Inventory& inventory;
  const Library& library;
  const Runtime& runtime;
  const LibraryAdvice& advice;
  const Needs& needs;
};

// What will or may break: missing_rules.cpp.
std::optional<Finding> damaged_library(const RuntimeRuleInput& input);
std::optional<Finding> unloadable_model(const RuntimeRuleInput& input);
std::optional<Finding> missing_op(const RuntimeRuleInput& input);
std::optional<Finding> missing_op_version(const RuntimeRuleInput& input);
std::optional<Finding> missing_op_type(const RuntimeRuleInput& input);
std::optional<Finding> possibly_missing_op(const RuntimeRuleInput& input);
std::optional<Finding> missing_optimizer_op(const RuntimeRuleInput& input);
std::optional<Finding> custom_op(const RuntimeRuleInput& input);
std::optional<Finding> flex_op(const RuntimeRuleInput& input);

// flex_rules.cpp
std::optional<Finding> missing_flex_library(const RuntimeRuleInput& input);
std::optional<Finding> flex_not_attached(const RuntimeRuleInput& input);
std::optional<Finding> flex_version_mismatch(const RuntimeRuleInput& input);
std::optional<Finding> unused_flex_library(const RuntimeRuleInput& input);

// delegate_rules.cpp
std::optional<Finding> missing_delegate(const RuntimeRuleInput& input);
std::optional<Finding> unused_delegate(const RuntimeRuleInput& input);

// What can be saved, or why that is not known: saving_rules.cpp.
std::optional<Finding> unused_ops(const RuntimeRuleInput& input);
std::optional<Finding> unused_dtypes(const RuntimeRuleInput& input);
std::optional<Finding> optional_parts(const RuntimeRuleInput& input);
std::optional<Finding> more_models(const RuntimeRuleInput& input);
std::optional<Finding> ops_unknown(const RuntimeRuleInput& input);
std::optional<Finding> kernels_unread(const RuntimeRuleInput& input);
std::optional<Finding> exported_kernels(const RuntimeRuleInput& input);

// About the inputs as a whole: model_rules.cpp, tvm_rules.cpp.
std::vector<Finding> models_without_runtime(const Inventory& inventory);
// Whether TVM's files belong together: each graph, its library, its params and the runtime.
std::vector<Finding> tvm_findings(const Inventory& inventory);

// The rest is shared by the rules.

constexpr size_t most_models_named = 3;

// One claim, on the library's entry.
std::vector<Claim> claim_on_library(const RuntimeRuleInput& input, Claim::Part part, const Saving& saving);

}  // namespace tare
