#pragma once

#include <vector>

#include "advisor/rules/finding.h"
#include "analyzer/inventory.h"

namespace tare {

// The libraries and packages that are damaged or could not be read, but for those that `told` has an error
// about. They would otherwise pass every check, by leaving nothing to check.
std::vector<Finding> unread_files(const Inventory& inventory, const std::vector<Finding>& told);

}  // namespace tare
