#include "reports/audit/package_document.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/overview/package_summary.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

std::string identity_of(const App& app) {
  const Manifest& manifest = app.manifest;
  std::vector<std::string> facts;
  if (manifest.version_name) facts.push_back("version " + *manifest.version_name);
  if (manifest.version_code) facts.push_back(fmt::format("versionCode {}", *manifest.version_code));
  if (manifest.sdk.min) facts.push_back(fmt::format("minSdk {}", *manifest.sdk.min));
  if (manifest.sdk.target) facts.push_back(fmt::format("targetSdk {}", *manifest.sdk.target));
  if (manifest.is_debuggable) facts.emplace_back("debuggable");
  return facts.empty() ? "" : ": " + join(facts, ", ");
}

std::vector<Column> size_columns(std::initializer_list<Column> rest) {
  std::vector<Column> columns = {{"unpacked", true}, {"stored", true}, {"download", true}};
  columns.insert(columns.end(), rest);
  return columns;
}

std::vector<Text> size_row(const Sizes& sizes, std::initializer_list<Text> rest) {
  std::vector<Text> row = {size_text(sizes.bytes), size_text(sizes.stored_bytes),
                           size_text(sizes.download_bytes)};
  row.insert(row.end(), rest);
  return row;
}

void add_table(Document& document, Table table, size_t most, std::string_view noun) {
  const size_t count = table.rows.size();
  if (count < 2) return;
  if (count > most) table.rows.erase(table.rows.begin() + most, table.rows.end());
  document.emplace_back(Heading{});
  document.emplace_back(std::move(table));
  if (count > most)
    document.emplace_back(Line{{{fmt::format("and {}", count_of(count - most, noun)), Tone::faint}}, 2});
}

Table modules_table(const App& app) {
  Table table{size_columns({{"delivery"}, {"module"}})};
  for (const Module& module : app.modules) {
    table.rows.push_back(
        size_row(module.sizes, {std::string(name_of(module.delivery)),
                                code(module.delivery == Delivery::alternative ? module.path : module.name)}));
  }
  return table;
}

Table packages_table(const JavaCode& java) {
  Table table{{{"unpacked", true}, {"classes", true}, {"methods", true}, {"package"}}};
  for (const PackageRow& row : package_rows(java)) {
    if (row.counts.classes == 0) continue;
    table.rows.push_back({size_text(row.counts.bytes), with_commas(row.counts.classes),
                          with_commas(row.counts.methods), code(row.name)});
  }
  return table;
}

}  // namespace

Document devices_document(const std::vector<App>& apps) {
  if (apps.size() != 1) return {};
  const App& app = apps.front();
  if (app.abis.size() == 1 && app.kind != AppKind::aab && app.kind != AppKind::splits) return {};
  std::vector<std::string> sizes;
  sizes.reserve(app.abis.size());
  for (const DeviceShare& device : app.abis)
    sizes.push_back((device.abi.empty() ? "" : device.abi + " ") +
                    size_text(device.sizes.download_bytes).words);
  return {
      Line{{{app.kind == AppKind::apk ? "Download if split by ABI: " : "Download per device: ", Tone::faint},
            join(sizes, ", ")},
           2}};
}

Document contents_document(const Inventory& inventory, const std::vector<App>& apps, bool shows_all) {
  Document document;
  for (const App& app : apps) {
    if (!app.manifest.package || (apps.size() > 1 && !shows_all)) continue;
    document.emplace_back(Line{{code(*app.manifest.package), identity_of(app)}, 2});
    add_table(document, modules_table(app), shows_all ? SIZE_MAX : 4, "more module");
  }
  const JavaCode java = merged_java_code(inventory, apps);
  const JavaCounts total = java.total();
  if (total.classes != 0) {
    const std::string classes = total.classes == 1 ? "1 class" : with_commas(total.classes) + " classes";
    document.emplace_back(Line{{{"Code: ", Tone::faint},
                                classes + ", " + count_of(total.methods, "method") + "; ",
                                code("tare size -d packages"),
                                " lists them."},
                               2});
  }

  Table contents{size_columns({{"files", true}, {"category"}, {"type"}})};
  for (const ContentRow& row : contents_by_type(inventory, apps))
    contents.rows.push_back(
        size_row(row.sizes, {with_commas(row.files), std::string(name_of(row.category)), row.type}));
  add_table(document, std::move(contents), shows_all ? SIZE_MAX : 5, "more type");
  if (shows_all) add_table(document, packages_table(java), 20, "more package");
  return document;
}

Document largest_entries_document(const Inventory& inventory) {
  constexpr size_t most_entries = 20;
  std::vector<const Entry*> entries;
  for (const Entry& entry : inventory.entries) {
    if (entry.depth == 0) entries.push_back(&entry);
  }
  if (entries.size() < 2) return {};
  std::ranges::stable_sort(entries, std::greater(), &Entry::stored_bytes);
  entries.resize(std::min(entries.size(), most_entries));
  Table table{size_columns({{"largest files"}})};
  for (const Entry* entry : entries) table.rows.push_back(size_row(sizes_of(*entry), {code(entry->path)}));
  return {Heading{}, std::move(table)};
}

}  // namespace tare
