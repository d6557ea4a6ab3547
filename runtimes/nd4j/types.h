#pragma once

#include "analyzer/ml/runtime.h"
#include "analyzer/program/program.h"

namespace tare {

// Fills in Instance::element_types and Instance::atom_types, whose values are TypeMasks.
void map_nd4j_types(const Program& program, Instance& runtime);

// They are traced through the code, which needs no symbols.
TypeGroups group_by_nd4j_types(const Program& program);

}  // namespace tare
