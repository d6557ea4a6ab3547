#pragma once

#include <map>

#include "analyzer/inventory.h"

namespace tare {

// The ops of `library` whose kernel a neighbour imports, each with one importer.
std::map<OpId, const Library*> imported_kernels(const Inventory& inventory, const Library& library);

}  // namespace tare
