#include "advisor/neighbours.h"

#include <algorithm>

namespace tare {

std::vector<const Library*> neighbours_of(const Inventory& inventory, const Library& library) {
  std::vector<const Library*> neighbours;
  for (const Library& other : inventory.libraries) {
    if (&other != &library && other.abi == library.abi) neighbours.push_back(&other);
  }
  return neighbours;
}

bool imports(const Library& library, std::string_view symbol) {
  return std::ranges::binary_search(library.imports, symbol);
}

const Library* importer_among(const std::vector<const Library*>& libraries, std::string_view symbol) {
  const auto found =
      std::ranges::find_if(libraries, [&](const Library* each) { return imports(*each, symbol); });
  return found == libraries.end() ? nullptr : *found;
}

}  // namespace tare
