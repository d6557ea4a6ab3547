#include <fmt/core.h>

#include <algorithm>
#include "advisor/needs/neighbours.h"
#include "advisor/rules/gaps.h"
#include "analyzer/elf/image.h"
#include "analyzer/ml/other_runtimes.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/schemas.h"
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

std::optional<Finding> optimized_for_x86(const RuntimeRuleInput& input) {
  return certain_gap(
      input, Gap::other_cpu, "optimized-for-x86", "it was optimised on an x86 computer, and needs",
      "Ship the original model, or save it with a lower optimisation level: ORT_ENABLE_EXTENDED, "
      "or --target_platform arm for an .ort file.");
}

// A library that links it uses its tokenizers, whatever the models have.
std::optional<Finding> unused_extensions(const RuntimeRuleInput& input) {
  const auto is_custom = [](const Need& need) { return newest_onnx_opset(need.op.domain) == 0; };
  if (!input.library.app || !input.needs.known || std::ranges::any_of(input.needs.ops, is_custom))
    return std::nullopt;
  const std::vector<const Library*> neighbours = neighbours_of(input.inventory, input.library);
  Finding finding{.rule = "unused-extensions-library", .severity = Severity::warning};
  uint64_t bytes = 0;
  for (const Library* other : neighbours) {
    if (other->other_runtimes.size() != 1 ||
        other->other_runtimes.front()->name != "ONNX Runtime's extensions")
      continue;
    if (std::ranges::any_of(neighbours, [&](const Library* user) {
          return user->other_runtimes.empty() &&
                 std::ranges::count(user->image->needed, base_name(other->path)) != 0;
        }))
      return std::nullopt;
    finding.path = other->path;
    bytes += other->bytes;
    std::ranges::copy(
        claim_on(input.inventory, *other, Claim::Part::file, {other->bytes, other->download_bytes}),
        std::back_inserter(finding.claims));
  }
  if (bytes == 0) return std::nullopt;
  finding.message = fmt::format("No model has a custom op, so none needs the {} of ONNX Runtime's extensions",
                                human_size(bytes));
  finding.fix =
      "Remove the onnxruntime-extensions dependency, and the call of registerCustomOpLibrary. First "
      "pass any model that the app downloads with --model.";
  finding.is_conditional = !input.advice.coverage.signs.empty();
  finding.action = "Remove ONNX Runtime's extensions, which no model needs";
  return finding;
}

}  // namespace

const RuleSet onnxruntime_rules{
    .ids = {"missing-optimizer-op", "optimized-for-x86", "unused-extensions-library"},
    .for_library = {missing_optimizer_op, optimized_for_x86, unused_extensions}};

}  // namespace tare
