#pragma once

#include <string_view>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// The other libraries that can be loaded into one process with `library`.
std::vector<const Library*> neighbours_of(const Inventory& inventory, const Library& library);

bool imports(const Library& library, std::string_view symbol);

// The first of the libraries that imports the symbol; null if none does.
const Library* importer_among(const std::vector<const Library*>& libraries, std::string_view symbol);

}  // namespace tare
