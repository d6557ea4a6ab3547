#include "advisor/overview/package_summary.h"

#include <algorithm>
#include <map>

#include "analyzer/package/entry_facts.h"

namespace tare {
namespace {

std::vector<size_t> own_entries(const std::vector<App>& apps) {
  std::vector<size_t> entries;
  for (const App& app : apps) {
    for (const Module& module : app.modules) {
      if (module.delivery != Delivery::alternative)
        entries.insert(entries.end(), module.entries.begin(), module.entries.end());
    }
  }
  return entries;
}

}  // namespace

std::vector<ContentRow> contents_by_type(const Inventory& inventory, const std::vector<App>& apps) {
  std::map<std::pair<std::string_view, std::string_view>, ContentRow> by_type;
  for (const size_t index : own_entries(apps)) {
    const Entry& entry = inventory.entries[index];
    ContentRow& row = by_type[{name_of(entry.category), entry.type}];
    if (row.files++ == 0) row.category = entry.category, row.type = entry.type;
    row.sizes += sizes_of(entry);
  }
  std::vector<ContentRow> rows;
  rows.reserve(by_type.size());
  for (auto& [key, row] : by_type) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(),
                           [](const ContentRow& row) { return row.sizes.stored_bytes; });
  return rows;
}

std::vector<PackageRow> package_rows(const JavaCode& code) {
  std::vector<PackageRow> rows;
  rows.reserve(code.packages.size());
  for (const auto& [name, counts] : code.packages) rows.push_back({name, counts});
  std::ranges::stable_sort(rows, std::greater(), [](const PackageRow& row) { return row.counts.bytes; });
  return rows;
}

JavaCode merged_java_code(const Inventory& inventory, const std::vector<App>& apps) {
  const std::vector<Entry>& entries = inventory.entries;
  JavaCode merged;
  for (const size_t first : own_entries(apps)) {
    // An AAR's classes lie in JARs.
    for (size_t i = first; i == first || (i < entries.size() && entries[i].depth > entries[first].depth);
         ++i) {
      const JavaCode* code = fact_of(entries[i], &EntryFacts::java);
      if (code == nullptr || entries[i].category != Category::code ||
          entries[first].category == Category::assets)
        continue;
      for (const auto& [name, counts] : code->packages) merged.packages[name] += counts;
      merged.method_references += code->method_references;
      merged.field_references += code->field_references;
    }
  }
  return merged;
}

}  // namespace tare
