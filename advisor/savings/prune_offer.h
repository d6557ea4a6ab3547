// Whether `tare prune` can slim a library, which kernels it keeps, and about what that gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advisor/savings/library_advice.h"
#include "advisor/savings/prune_plan.h"

namespace tare {

bool is_prunable_runtime(const Library& library);

// Why the library's own state rules pruning out; nothing if it does not. It has a prunable runtime.
std::optional<std::string> prune_obstacle(const Library& library, const Coverage& coverage);

// The oldest Android that may load the library, as far as is known; 0 if that is not known, or it is for
// another system. `asked` is --min-sdk.
int oldest_loader(const Inventory& inventory, const Library& library, std::optional<int> asked);

// Marks the program as pruning would, and weighs what dies.
std::optional<Saving> price_pruning(const Inventory& inventory, const Library& library, const Needs& needs,
                                    const Coverage& coverage, int min_sdk, Workers& workers);

Forecast after_pruning(const Library& library, const Saving& saving);

}  // namespace tare
