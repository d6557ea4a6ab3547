#pragma once

#include <span>
#include <vector>

#include "advisor/savings/library_advice.h"

namespace tare {

// The parts of a runtime that a build switch leaves out, largest first, each with what that alone saves in a
// build that has the `kept` registrations.
std::vector<OptionalPart> price_optional_parts(const Inventory& inventory, const Library& library,
                                               std::span<const uint32_t> exports,
                                               const std::vector<bool>& kept, Workers& workers);

// Parts share next to nothing, so unlike ops they add up.
Saving saving_without(std::span<const OptionalPart> parts);

}  // namespace tare
