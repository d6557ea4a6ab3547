// What `tare prune` keeps of ND4J besides the models' ops, and what it takes out besides the others.
#pragma once

#include "advisor/savings/prune_plan.h"

namespace tare {

// Keeps each op that the rest of the library creates and runs by itself, and whose status it may not check.
void keep_called_nd4j_ops(const Library& library, const Needs& needs, const Coverage& coverage,
                          std::vector<bool>& kept);

void drop_nd4j_types(const Library& library, const Needs& needs, PrunePlan& plan);

}  // namespace tare
