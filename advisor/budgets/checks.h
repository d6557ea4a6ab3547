#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advisor/budgets/policy.h"
#include "advisor/diff/snapshot.h"

namespace tare {

struct BudgetResult {
  struct Cause {
    std::string path;
    int64_t bytes = 0;
  };

  Budget budget;
  std::string name;              // of the ABI, where the budget is for each
  std::optional<int64_t> bytes;  // the size, or its growth; nothing if it could not be checked
  std::optional<uint64_t> limit_bytes;
  // For a breach: the files that grew most over the baseline, or else the largest.
  std::vector<Cause> causes;
  bool causes_are_growth = false;

  bool is_breached() const { return bytes && *bytes > static_cast<int64_t>(*limit_bytes); }
};

// What a policy made of one release.
struct Checks {
  std::vector<BudgetResult> budgets;
  std::vector<Finding> suppressed;
  std::vector<std::string> warnings;  // of a budget that did nothing
};

// Moves the findings that the policy suppresses into `checks`.
void suppress_findings(const Policy& policy, std::vector<Finding>& findings, Checks& checks);

// `baseline` may be null. Throws Error if either is a report of `tare size`, which lists no files,
// or for a slip in a pattern.
void check_budgets(const Policy& policy, const Snapshot& release, const Snapshot* baseline, Checks& checks);

// Whether a budget is breached, or a finding is as severe as the policy fails on.
bool fails(const Policy& policy, const std::vector<Finding>& findings, const Checks& checks);

}  // namespace tare
