// Budgets and suppressions, in the report of `audit` or `diff`.
#pragma once

#include <string>

#include "advisor/budgets/checks.h"
#include "reports/document.h"

namespace tare {

// "abi x86 = 1.00 MB: it is 1.20 MB, which is 200,000 bytes over. Grew: ..."
std::string describe_breach(const BudgetResult& result);

// Breaches go first, and the table of budgets last.
Document with_checks(Document document, const Checks& checks);

// Adds "budgets" and "suppressed_findings".
std::string with_checks(const std::string& json, const Checks& checks);

}  // namespace tare
