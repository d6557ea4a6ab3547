#include "cli/check_options.h"

#include <algorithm>
#include <iterator>

#include "analyzer/package/file_type.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"
#include "cli/print.h"
#include "cli/terminal.h"
#include "reports/audit/checks_report.h"

namespace tare {
namespace {

// Puts `place` before the cause of any Error.
void reading(const std::string& place, const auto& read) {
  try {
    read();
  } catch (const Error& error) {
    throw Error("{}: {}", place, error.what());
  }
}

void add_file(const Blob& file, Policy& policy) {
  if (const auto stray = describe_stray_file(file.bytes)) throw Error("it is {}", *stray);
  Policy more = read_budget_file(file.bytes);
  std::ranges::move(more.budgets, std::back_inserter(policy.budgets));
  std::ranges::move(more.suppressions, std::back_inserter(policy.suppressions));
  if (!more.fail_on.empty()) policy.fail_on = more.fail_on;
}

}  // namespace

void add_check_options(Command& command, CheckOptions& options) {
  command.option("--fail-on", options.fail_on, "Exit with 1 on a finding this severe; the default is error");
  command.restrict_to("--fail-on", fail_on_levels());
  command.option("--budget", options.budgets,
                 "A limit, such as total=30MB or 'abi arm64-v8a download growth=2%'; may be repeated");
  command.option("--budget-file", options.budget_files, "A file of limits and suppressions");
  command.option("--suppress", options.suppressions,
                 "RULE or RULE:PATTERN, to leave its findings out; may be repeated");
}

Policy read_policy(const CheckOptions& options, bool has_baseline) {
  Policy policy;
  for (const std::string& path : options.budget_files) {
    const Blob file = map_file(path);
    reading(path, [&] { add_file(file, policy); });
  }
  for (const std::string& text : options.budgets) {
    reading("--budget " + shell_word(text), [&] {
      policy.budgets.push_back(parse_budget(text));
      if (policy.budgets.back().is_growth && !has_baseline) throw Error("growth needs --baseline");
    });
  }
  for (const std::string& text : options.suppressions) {
    reading("--suppress " + shell_word(text),
            [&] { std::ranges::move(parse_suppressions(text), std::back_inserter(policy.suppressions)); });
  }
  if (!options.fail_on.empty()) policy.fail_on = options.fail_on;
  return policy;
}

ExitCode conclude(const Policy& policy, const std::vector<Finding>& findings, const Checks& checks) {
  for (const std::string& warning : checks.warnings) complain(warning);
  for (const BudgetResult& result : checks.budgets) {
    if (result.is_breached() && !is_terminal(stdout)) complain("over budget: " + describe_breach(result));
  }
  return fails(policy, findings, checks) ? ExitCode::check_failed : ExitCode::done;
}

}  // namespace tare
