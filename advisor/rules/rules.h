#pragma once

#include <vector>

#include "advisor/rules/advice.h"

namespace tare {

// What a rule may look at. `libraries` is parallel to inventory.libraries.
struct RuleInput {
  const Inventory& inventory;
  const std::vector<LibraryAdvice>& libraries;
};

// The findings of every rule, errors first.
std::vector<Finding> run_rules(const RuleInput& input);

}  // namespace tare
