#pragma once

#include <vector>

#include "advisor/rules/finding.h"
#include "advisor/savings/library_advice.h"

namespace tare {

struct Advice {
  std::vector<LibraryAdvice> libraries;  // parallel to Inventory::libraries
  std::vector<Finding> findings;         // errors first
};

Advice advise(const Inventory& inventory, Workers& workers, std::optional<int> min_sdk = {});

}  // namespace tare
