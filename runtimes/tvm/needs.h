#pragma once

#include "analyzer/inventory.h"

namespace tare {

bool has_tvm_feature(const Library& library, Feature wanted);

// A graph JSON that is a file of its own.
bool is_loose_tvm_graph(const Model& model);

bool has_every_function(const Library& library, const Model& model);

// Whether this library is the one, among those of its ABI, whose functions the model calls.
bool is_tvm_library_for(const Inventory& inventory, const Library& library, const Model& model);

}  // namespace tare
