#pragma once

#include "advisor/savings/prune_plan.h"

namespace tare {

// Takes out the kept kernels' cases for types that no model has, and XNNPACK's for the ops that are removed.
void drop_tflite_cases(const Library& library, const Needs& needs, PrunePlan& plan);

}  // namespace tare
