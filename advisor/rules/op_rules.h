// The findings about one library's kernels and the models. docs/findings.md lists their ids.
#pragma once

#include <optional>

#include "advisor/needs/needs.h"
#include "advisor/rules/rules.h"

namespace tare {

// A library that has a runtime. Its findings get its ABI.
struct RuntimeRuleInput {
  const Inventory& inventory;
  const Library& library;
  const Instance& runtime;
  const LibraryAdvice& advice;
  const Needs& needs;
};

using LibraryRule = std::optional<Finding> (*)(const RuntimeRuleInput& input);

// The findings that one runtime adds.
struct RuleSet {
  std::vector<std::string> ids;
  std::vector<LibraryRule> for_library;  // one that holds this runtime
  std::vector<LibraryRule> for_host;     // one that holds the runtime that this one runs inside
  std::vector<Finding> (*for_inputs)(const Inventory& inventory) = nullptr;
};

// What will or may break: missing_rules.cpp.
std::optional<Finding> damaged_library(const RuntimeRuleInput& input);
std::optional<Finding> unloadable_model(const RuntimeRuleInput& input);
std::optional<Finding> missing_op(const RuntimeRuleInput& input);
std::optional<Finding> missing_op_version(const RuntimeRuleInput& input);
std::optional<Finding> missing_op_type(const RuntimeRuleInput& input);
std::optional<Finding> possibly_missing_op(const RuntimeRuleInput& input);
std::optional<Finding> custom_op(const RuntimeRuleInput& input);

// What can be saved, or why that is not known: saving_rules.cpp.
std::optional<Finding> unused_ops(const RuntimeRuleInput& input);
std::optional<Finding> optional_parts(const RuntimeRuleInput& input);
std::optional<Finding> more_models(const RuntimeRuleInput& input);
std::optional<Finding> ops_unknown(const RuntimeRuleInput& input);
std::optional<Finding> kernels_unread(const RuntimeRuleInput& input);
std::optional<Finding> exported_kernels(const RuntimeRuleInput& input);

// About the inputs as a whole: model_rules.cpp.
std::vector<Finding> models_without_runtime(const Inventory& inventory);
std::vector<Finding> unmapped_runtimes(const Inventory& inventory);

// The rest is shared by the rules.

constexpr size_t most_models_named = 3;

// One claim, on the library's entry.
std::vector<Claim> claim_on(const Inventory& inventory, const Library& library, Claim::Part part,
                            const Saving& saving);

// "2 MB smaller (1 MB to download)"
std::string smaller_by(const Saving& saving);

}  // namespace tare
