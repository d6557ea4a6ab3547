#include "advisor/savings/live_exports.h"

#include <algorithm>

#include "advisor/needs/neighbours.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/program/program.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.size() - base_name(path).size());
}

bool every_importer_is_known(const Inventory& inventory, const Library& library) {
  if (!library.app) return false;  // an AAR's or a JAR's users are not in it
  // A neighbour that could not be read may import anything.
  return std::ranges::none_of(inventory.diagnostics, [&](const Diagnostic& diagnostic) {
    return diagnostic.path != library.path && diagnostic.path.ends_with(".so") &&
           folder_of(diagnostic.path) == folder_of(library.path);
  });
}

}  // namespace

std::vector<uint32_t> live_exports(const Inventory& inventory, const Library& library) {
  const Program& program = *library.program;
  const SavingRules& rules = saving_rules(library);
  if (rules.stays_exported != nullptr) return exported_atoms(program, rules.stays_exported);
  const bool knows_importers = every_importer_is_known(inventory, library);
  const std::vector<const Library*> neighbours = neighbours_of(inventory, library);
  return exported_atoms(program, [&](std::string_view name) {
    const bool may_go = (knows_importers && name.starts_with("_Z")) ||
                        (rules.is_kernel_export != nullptr && rules.is_kernel_export(*library.runtime, name));
    return !may_go || importer_among(neighbours, name) != nullptr;
  });
}

}  // namespace tare
