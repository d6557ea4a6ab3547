#include "advisor/needs/neighbours.h"

#include <algorithm>

namespace tare {
namespace {

// What lies beside a whole app in a folder is no part of it. What is named beside it is meant to be.
bool are_apart(const Library& one, const Library& other) {
  return one.app != other.app && ((one.app && other.app) || one.input == other.input);
}

}  // namespace

std::vector<const Library*> neighbours_of(const Inventory& inventory, const Library& library) {
  std::vector<const Library*> neighbours;
  for (const Library& other : inventory.libraries) {
    if (&other != &library && other.abi == library.abi && !are_apart(library, other))
      neighbours.push_back(&other);
  }
  return neighbours;
}

bool lies_in_another_app(const Inventory& inventory, const Library& library, const Model& model) {
  if (!library.app || model.is_given || inventory.whole_apps < 2) return false;
  bool is_elsewhere = false;
  for (const Entry& entry : inventory.entries) {
    if (entry.path != model.location.file) continue;
    if (!entry.app || entry.app == library.app) return false;
    is_elsewhere = true;
  }
  return is_elsewhere;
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
