#pragma once

#include <string>

#include "advisor/rules/advice.h"
#include "reports/format/document.h"

namespace tare {

struct Checks;
struct Overview;

// Unless it shows all, lists are cut to fit one screen.
Document audit_document(const Inventory& inventory, const Advice& advice, const Overview& overview,
                        bool shows_all);
Document ops_document(const Inventory& inventory, const Advice& advice);

// `is_exact` says how the download sizes were measured. The keys of what is null are left out.
std::string audit_json(const Inventory& inventory, const Advice& advice, bool is_exact,
                       const Overview* overview = nullptr, const Checks* checks = nullptr);
std::string ops_json(const Inventory& inventory, const Advice& advice);

}  // namespace tare
