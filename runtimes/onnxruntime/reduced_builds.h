// What a reduced or pruned ONNX Runtime lacks that a full one has.
#pragma once

#include <vector>

#include "advisor/needs/coverage.h"

namespace tare {

// False for a kernel that only runs if the app turns on its accelerator.
bool is_on_cpu(const Registration& kernel);

bool is_reduced(const Instance& runtime);

// The ops that the optimiser will or may make of this model, and that `library` cannot run.
std::vector<MissingOp> missing_optimizer_ops(const Library& library, const Model& model);

}  // namespace tare
