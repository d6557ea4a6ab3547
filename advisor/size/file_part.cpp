#include "advisor/size/file_part.h"

#include <algorithm>
#include <functional>
#include "analyzer/ml/model_bytes.h"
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

FilePart unnamed_part(const char* name, uint64_t bytes) {
  return {.tensor = name, .type = name, .op = name, .bytes = bytes};
}

FilePart part_of(const Weight& weight) {
  FilePart part{.tensor = weight.name, .type = weight.type, .bytes = weight.bytes};
  if (part.tensor.empty()) part.tensor = "[unnamed tensors]";
  if (part.type.empty()) part.type = weight.name.starts_with('[') ? weight.name : "[other data]";
  part.op = weight.readers.size() > 1      ? "[shared by several ops]"
            : !weight.readers.empty()      ? *weight.readers.begin()
            : weight.name.starts_with('[') ? weight.name
            : weight.is_used               ? "[read by no single op]"
                                           : "[unused weights]";
  return part;
}

}  // namespace

std::vector<FilePart> split_models(const Inventory& inventory, const Entry& entry) {
  std::vector<FilePart> parts;
  uint64_t left = entry.bytes;
  const auto add = [&](FilePart part) {
    part.bytes = std::min(part.bytes, left);
    left -= part.bytes;
    if (part.bytes != 0) parts.push_back(std::move(part));
  };
  for (const Model& model : inventory.models) {
    const bool is_here = model.location.file == entry.path;
    if (!model.breakdown || (!is_here && model.external_files.empty())) continue;
    // Another input may have a file of this path.
    if (is_here && (left == 0 || (!model.location.offset && model.bytes > entry.bytes))) continue;
    const std::string folder = model.path.substr(0, model.path.rfind('/') + 1);
    const uint64_t before = left;
    for (const Weight& weight : model.breakdown->weights) {
      if (weight.external_file.empty() ? is_here : folder + weight.external_file == entry.path)
        add(part_of(weight));
    }
    if (!is_here) continue;
    add(unnamed_part("[debug text]", model.breakdown->debug_text.bytes));
    add(unnamed_part("[graph]", model.bytes - std::min(model.bytes, before - left)));
  }
  if (!parts.empty()) add(unnamed_part("[other data]", left));
  return parts;
}

std::vector<FilePart> split_packages(const Entry& entry) {
  std::vector<FilePart> parts;
  if (const JavaCode* code = fact_of(entry, &EntryFacts::java)) {
    for (const auto& [name, counts] : code->packages)
      parts.push_back(
          {.package = name, .bytes = counts.bytes, .classes = counts.classes, .methods = counts.methods});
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
