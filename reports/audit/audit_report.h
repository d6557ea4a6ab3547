#pragma once

#include <string>

#include "advisor/rules/advice.h"
#include "reports/format/document.h"

namespace tare {

struct Checks;
struct Overview;

struct AuditView {
  std::string recipe_command;  // what to run next, with the same inputs
  bool shows_all = false;      // otherwise lists are cut to fit one screen
  std::string prune_options;   // those that its price rests on, and the inventory does not hold
};

Document audit_document(const Inventory& inventory, const Advice& advice, const AuditView& view);
Document ops_document(const Inventory& inventory, const Advice& advice);

// `is_exact` says how the download sizes were measured. The keys of what is null are left out.
std::string audit_json(const Inventory& inventory, const Advice& advice, bool is_exact,
                       const Overview* overview = nullptr, const Checks* checks = nullptr);
std::string ops_json(const Inventory& inventory, const Advice& advice);

}  // namespace tare
