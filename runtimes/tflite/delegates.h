// The cuts that take a delegate out. See PartSwitch::drop.
#pragma once

#include "advisor/savings/prune_plan.h"

namespace tare {

// Creating it gives null, as on a CPU that it does not support. The runtime then does without.
bool drop_xnnpack_delegate(const Library& library, PrunePlan& plan);

// Applying it fails, with kTfLiteError.
bool drop_nnapi_delegate(const Library& library, PrunePlan& plan);

}  // namespace tare
