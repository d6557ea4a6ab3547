#include <fmt/core.h>

#include "advisor/rules/op_rules.h"
#include "advisor/savings/ladder.h"
#include "analyzer/support/text.h"
#include "runtimes/nd4j/needs.h"
#include "runtimes/nd4j/runtime.h"

namespace tare {
namespace {

// Its claim holds that of unused_ops(), as the types are priced after the ops.
std::optional<Finding> unused_dtypes(const RuntimeRuleInput& input) {
  const Forecast* slim = without_unused_code(input.library, input.advice);
  if (slim == nullptr || slim->lever != "dtypes") return std::nullopt;
  const std::set<std::string> kept = nd4j_datatypes(input.needs).value_or(std::set<std::string>());
  std::vector<std::string> unused = input.runtime.element_types;
  std::erase_if(unused, [&](const std::string& type) { return kept.contains(type); });
  if (unused.empty()) return std::nullopt;
  const Saving saving = saving_at(input.library, *slim);
  return Finding{
      .rule = "unused-dtypes",
      .severity = Severity::warning,
      .path = input.library.path,
      .message = fmt::format("No model needs the types {}; a build without them and the unused ops is {}",
                             join(unused, ", "), smaller_by(saving)),
      .fix =
          "Run tare recipe on the same inputs: its build takes a list of types too. If the app's own "
          "code makes arrays of another type, pass the verbose log of a run with --ops.",
      .claims = claim_on(input.inventory, input.library, Claim::Part::code, saving),
      .is_conditional = !input.advice.coverage.signs.empty()};
}

}  // namespace

const RuleSet nd4j_rules{.ids = {"unused-dtypes"}, .for_library = {unused_dtypes}};

}  // namespace tare
