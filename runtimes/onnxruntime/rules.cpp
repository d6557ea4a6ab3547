#include <fmt/core.h>

#include "advisor/rules/gaps.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

std::optional<Finding> missing_optimizer_op(const RuntimeRuleInput& input) {
  const std::string fix =
      "Prune the full library again, or rebuild it with tare recipe: both keep what the optimiser adds. Or "
      "ship the models as .ort.";
  if (auto finding = certain_gap(input, Gap::optimizer_op, "missing-optimizer-op", "the library lacks", fix))
    return finding;
  std::vector<std::string> lacking;
  for (const MissingOp& missing : input.advice.coverage.missing) {
    if (missing.gap == Gap::optimizer_op) lacking.push_back(display_name(missing.op));
  }
  if (lacking.empty()) return std::nullopt;
  return Finding{
      "missing-optimizer-op", Severity::warning, input.library.path,
      fmt::format("The library lacks {}, which the runtime's optimiser may add while it loads these models",
                  join_some(lacking, most_ops_named)),
      fix};
}

}  // namespace

const RuleSet onnxruntime_rules{.ids = {"missing-optimizer-op"}, .for_library = {missing_optimizer_op}};

}  // namespace tare
