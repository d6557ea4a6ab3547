#pragma once

#include "analyzer/program/program.h"
#include "analyzer/runtimes/runtime.h"

namespace tare {

// Fills in Runtime::element_types and Runtime::atom_types, whose values are TypeMasks.
void map_nd4j_types(const Program& program, Runtime& runtime);

}  // namespace tare
