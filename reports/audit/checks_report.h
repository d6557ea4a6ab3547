// Budgets and suppressions, in the report of `audit` or `diff`.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "advisor/budgets/checks.h"
#include "reports/format/document.h"

namespace tare {

// "abi x86 = 1.00 MB: it is 1.20 MB, which is 200,000 bytes over. Grew: ..."
std::string describe_breach(const BudgetResult& result);

// Breaches go first, and the table of budgets last.
Document with_checks(Document document, const Checks& checks);

// Adds "budgets" and "suppressed_findings".
void add_checks_json(nlohmann::ordered_json& report, const Checks& checks);

}  // namespace tare
