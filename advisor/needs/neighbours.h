#pragma once

#include <string_view>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// The other libraries that can be loaded into one process with `library`.
std::vector<const Library*> neighbours_of(const Inventory& inventory, const Library& library);

// Whether the library is in one whole app, and the model only in others.
bool lies_in_another_app(const Inventory& inventory, const Library& library, const Model& model);

bool imports(const Library& library, std::string_view symbol);

// The first of the libraries that imports the symbol; null if none does.
const Library* importer_among(const std::vector<const Library*>& libraries, std::string_view symbol);

}  // namespace tare
