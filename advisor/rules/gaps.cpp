#include "advisor/rules/gaps.h"

#include <fmt/core.h>

#include "advisor/needs/missing_ops.h"
#include "analyzer/support/text.h"

namespace tare {

std::optional<GapSummary> summarise_gaps(const RuntimeRuleInput& input,
                                         const std::function<bool(const MissingOp&)>& chosen) {
  std::set<std::string> models;
  std::vector<std::string> ops;
  for (const MissingOp& missing : input.advice.coverage.missing) {
    if (!chosen(missing)) continue;
    models.insert(missing.needed_by.begin(), missing.needed_by.end());
    const std::string name = display_name(missing.op);
    ops.push_back(missing.reason == absent_reason ? name : fmt::format("{} ({})", name, missing.reason));
  }
  if (ops.empty()) return std::nullopt;
  return GapSummary{join_some({models.begin(), models.end()}, most_models_named),
                    join_some(ops, most_ops_named)};
}

std::optional<Finding> certain_gap(const RuntimeRuleInput& input, Gap gap, const std::string& rule,
                                   std::string_view lack, const std::string& fix) {
  const auto summary =
      summarise_gaps(input, [&](const MissingOp& op) { return op.certain && op.gap == gap; });
  if (!summary) return std::nullopt;
  return Finding{rule, Severity::error, input.library.path,
                 fmt::format("{} will not load: {} {}", summary->models, lack, summary->ops), fix};
}

}  // namespace tare
