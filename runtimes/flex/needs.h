#pragma once

#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// The Flex ops of a TensorFlow Lite model or an op list.
std::vector<OpId> flex_ops_of(const Model& model);

// Whether it can run Flex ops, as a library of its own or along with TensorFlow Lite.
bool has_flex_delegate(const Library& library);

}  // namespace tare
