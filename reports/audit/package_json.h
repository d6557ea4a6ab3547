#pragma once

#include "advisor/rules/advice.h"
#include "reports/format/json.h"

namespace tare {

Json entry_json(const Entry& entry);
Json finding_json(const Finding& finding);

// Adds "apps", "abis", "contents", "dex", "packages" and "savings".
void add_package_json(Json& report, const Inventory& inventory, const std::vector<Finding>& findings);

}  // namespace tare
