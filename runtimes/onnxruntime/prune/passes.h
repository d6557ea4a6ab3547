// What `tare prune` takes out of ONNX Runtime besides whole ops. Its SavingRules list these.
#pragma once

#include "advisor/savings/prune_plan.h"

namespace tare {

// Of the ops that stay, the kernels for other opsets and types.
void narrow_onnx_kernels(const Library& library, const Needs& needs, const Coverage& coverage,
                         std::vector<bool>& kept);

void note_removed_onnx_types(const Library& library, const Needs& needs, PrunePlan& plan);

// The schemas of the ops that no graph can come to hold.
void drop_onnx_schemas(const Library& library, const Needs& needs, PrunePlan& plan);

// Each is a PartSwitch::drop.
bool drop_webgpu_provider(const Library& library, PrunePlan& plan);
bool drop_xnnpack_provider(const Library& library, PrunePlan& plan);
bool drop_nnapi_provider(const Library& library, PrunePlan& plan);
bool drop_onnx_telemetry(const Library& library, PrunePlan& plan);

}  // namespace tare
