// A library's missing ops, as findings tell of them.
#pragma once

#include <functional>

#include "advisor/rules/op_rules.h"

namespace tare {

constexpr size_t most_ops_named = 12;

// The chosen missing ops, in words.
struct GapSummary {
  std::string models;
  std::string ops;  // each with its reason, unless that is only its absence
};

// Nothing if none is chosen.
std::optional<GapSummary> summarise_gaps(const RuntimeRuleInput& input,
                                         const std::function<bool(const MissingOp&)>& chosen);

// An error about those of this kind that are certain. `lack` comes before their names.
std::optional<Finding> certain_gap(const RuntimeRuleInput& input, Gap gap, const std::string& rule,
                                   std::string_view lack, const std::string& fix);

}  // namespace tare
