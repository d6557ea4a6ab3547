#pragma once

#include <string_view>

#include "analyzer/inventory.h"

namespace tare {

// Throws Error if an --ops file would not keep what its author meant: it is for no runtime of the inputs, or
// it misspells a custom op. `named_runtime` is that of --runtime, or null.
void check_op_list(const Model& list, const Inventory& inventory, const Runtime* named_runtime);

}  // namespace tare
