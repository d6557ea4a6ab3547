#pragma once

#include <span>

#include "analyzer/ml/instance.h"
#include "analyzer/program/program.h"

namespace tare {

// Gives their cuts to the kernels that only tables lead to.
void add_onnxruntime_cuts(const Program& program, std::span<Registration> kernels);

}  // namespace tare
