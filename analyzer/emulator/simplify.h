// The lifters write every operand to a temporary and every flag that an instruction sets. These two passes
// take out what that wastes, which is more than half of the steps. Neither changes what the steps compute.
#pragma once

#include <vector>

#include "analyzer/cpu/steps.h"

namespace tare {

// Makes each step read through the copies, constants and sums before it. `steps` has no skip_if.
void fold_operands(std::vector<Step>& steps, unsigned pointer_size);

// Drops the steps from `first` on whose results nothing reads. None of those is a skip_if, or under one.
void drop_unread_results(std::vector<Step>& steps, size_t first = 0);

}  // namespace tare
