#include "advisor/size/file_part.h"

#include <functional>
#include "analyzer/package/app.h"
#include "analyzer/package/entry_facts.h"

namespace tare {
namespace {

std::vector<std::string> name_by(const Inventory& inventory,
                                 const std::function<std::string(const Entry&)>& field) {
  std::vector<std::string> names;
  names.reserve(inventory.entries.size());
  for (const Entry& entry : inventory.entries) names.push_back(field(entry));
  return names;
}

// A file with no name of its own takes that of the archive that holds it.
std::vector<std::string> inherited(const Inventory& inventory, std::vector<std::string> names,
                                   const char* otherwise) {
  std::vector<size_t> parents;
  for (size_t i = 0; i < names.size(); ++i) {
    parents.resize(inventory.entries[i].depth);
    if (names[i].empty()) names[i] = parents.empty() ? otherwise : names[parents.back()];
    parents.push_back(i);
  }
  return names;
}

}  // namespace

std::vector<FilePart> split_packages(const Entry& entry) {
  std::vector<FilePart> parts;
  if (const JavaCode* code = fact_of(entry, &EntryFacts::java)) {
    for (const auto& [name, counts] : code->packages)
      parts.push_back({name, counts.bytes, counts.classes, counts.methods});
  }
  return parts;
}

std::vector<std::string> name_entries(const Inventory& inventory) {
  return name_by(inventory, &Entry::path);
}

std::vector<std::string> name_categories(const Inventory& inventory) {
  return name_by(inventory, [](const Entry& entry) { return std::string(name_of(entry.category)); });
}

std::vector<std::string> name_types(const Inventory& inventory) {
  return name_by(inventory, &Entry::type);
}

std::vector<std::string> name_abis(const Inventory& inventory) {
  return inherited(inventory, name_by(inventory, &Entry::abi), "[every ABI]");
}

std::vector<std::string> name_modules(const Inventory& inventory) {
  std::vector<std::string> names(inventory.entries.size());
  for (const App& app : find_apps(inventory)) {
    for (const Module& module : app.modules) {
      if (module.kind == ModuleKind::files) continue;
      const std::string name = module.delivery == Delivery::alternative ? module.path : module.name;
      for (const size_t index : module.entries) names[index] = name;
      // An APK in a set is itself the entry before its own.
      if (module.is_apk && !module.prefix.empty()) names[module.entries.front() - 1] = name;
    }
  }
  return inherited(inventory, std::move(names), "[no module]");
}

}  // namespace tare
