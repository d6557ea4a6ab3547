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

class ExportUsers {
 public:
  ExportUsers(const Inventory& inventory, const Library& library)
      : library_(library),
        knows_importers_(every_importer_is_known(inventory, library)),
        neighbours_(neighbours_of(inventory, library)) {
    knows_importers_ |=
        saving_rules(library).has_one_importer && std::ranges::any_of(neighbours_, [&](const Library* each) {
          return std::ranges::count(each->image->needed, base_name(library.path)) != 0;
        });
  }

  bool may_use(std::string_view name) const {
    const auto is_kernel_export = saving_rules(library_).is_kernel_export;
    const bool may_go = (knows_importers_ && name.starts_with("_Z")) ||
                        (is_kernel_export != nullptr && is_kernel_export(*library_.runtime, name));
    return !may_go || importer_among(neighbours_, name) != nullptr;
  }

  bool define(std::string_view name) const {
    return std::ranges::any_of(
        neighbours_, [&](const Library* each) { return std::ranges::binary_search(each->exports, name); });
  }

 private:
  const Library& library_;
  bool knows_importers_;
  std::vector<const Library*> neighbours_;
};

}  // namespace

std::vector<uint32_t> live_exports(const Inventory& inventory, const Library& library) {
  const Program& program = *library.program;
  if (const auto stays = saving_rules(library).stays_exported) return exported_atoms(program, stays);
  const ExportUsers users(inventory, library);
  return exported_atoms(program, [&](std::string_view name) { return users.may_use(name); });
}

std::vector<Cut> drop_unused_exports(const Inventory& inventory, const Library& library) {
  const ExportUsers users(inventory, library);
  const auto is_needed_by_tare = saving_rules(library).is_needed_by_tare;
  std::vector<Cut> cuts;
  for (const Root& root : library.program->roots) {
    if (root.kind != Root::Kind::exported) continue;
    const std::string_view name = library.image->dynamic_symbols[root.site].name;
    if (!users.may_use(name) && !users.define(name) &&
        (is_needed_by_tare == nullptr || !is_needed_by_tare(name)))
      cuts.emplace_back(DropExport{static_cast<uint32_t>(root.site)});
  }
  return cuts;
}

}  // namespace tare
