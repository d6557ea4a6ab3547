#include "reports/audit/package_json.h"

#include <fmt/core.h>

#include "advisor/overview/package_summary.h"
#include "advisor/rules/total_saving.h"
#include "analyzer/package/entry_facts.h"

namespace tare {
namespace {

Json with_sizes(Json row, const Sizes& sizes) {
  row["bytes"] = sizes.bytes;
  row["stored_bytes"] = sizes.stored_bytes;
  row["download_bytes"] = or_null(sizes.download_bytes);
  return row;
}

Json with_saving(Json row, const std::optional<Saving>& saving) {
  row["saved_bytes"] = saving ? Json(saving->bytes) : Json();
  row["saved_download_bytes"] = saving ? or_null(saving->download_bytes) : Json();
  return row;
}

Json module_json(const Module& module) {
  return with_sizes(
      {{"name", module.name}, {"kind", module.kind}, {"delivery", module.delivery}, {"path", module.path}},
      module.sizes);
}

Json app_json(const App& app) {
  const Manifest& manifest = app.manifest;
  return {{"path", app.path},
          {"kind", app.kind},
          {"input", app.input},
          {"package", or_null(manifest.package)},
          {"version_code", or_null(manifest.version_code)},
          {"version_name", or_null(manifest.version_name)},
          {"min_sdk", or_null(manifest.sdk.min)},
          {"target_sdk", or_null(manifest.sdk.target)},
          {"debuggable", manifest.is_debuggable},
          {"extract_native_libs", or_null(manifest.extracts_native_libraries)},
          {"modules", json_array(app.modules, module_json)}};
}

Json packages_json(const JavaCode& code) {
  return json_array(package_rows(code), [](const PackageRow& row) {
    return Json{{"name", row.name},
                {"classes", row.counts.classes},
                {"methods", row.counts.methods},
                {"fields", row.counts.fields},
                {"bytes", row.counts.bytes}};
  });
}

Json dex_json(const Entry& entry, const JavaCode& code) {
  const JavaCounts total = code.total();
  return {{"path", entry.path},
          {"version", *code.dex_version},
          {"classes", total.classes},
          {"methods", total.methods},
          {"fields", total.fields},
          {"method_references", code.method_references},
          {"field_references", code.field_references},
          {"bytes", entry.bytes},
          {"packages", packages_json(code)}};
}

}  // namespace

Json entry_json(const Entry& entry) {
  Json row =
      with_sizes({{"path", entry.path}, {"input", entry.input}, {"depth", entry.depth}}, sizes_of(entry));
  row["category"] = entry.category;
  row["type"] = entry.type;
  row["abi"] = text_or_null(entry.abi);
  row["compressed"] = entry.is_compressed;
  row["crc32"] = or_null(entry.crc32);
  row["hash"] = entry.hash ? Json(fmt::format("{:016x}", *entry.hash)) : Json();
  return row;
}

Json finding_json(const Finding& finding) {
  Json json = brief_finding_json(finding);
  json["snippet"] = or_null(finding.snippet);
  json["snippet_goes_in"] = text_or_null(finding.snippet ? finding.snippet_place : "");
  json["evidence"] = finding.evidence;
  json["abi"] = or_null(finding.abi);
  json["conditional"] = finding.is_conditional;
  return with_saving(std::move(json), saving_of(finding));
}

void add_package_json(Json& report, const Inventory& inventory, const std::vector<Finding>& findings) {
  const std::vector<App> apps = find_apps(inventory);
  report["apps"] = json_array(apps, app_json);
  report["abis"] = Json::array();
  for (const App& app : apps) {
    for (const DeviceShare& share : app.abis) {
      const Json row = {{"app", app.path}, {"input", app.input}, {"abi", text_or_null(share.abi)}};
      report["abis"].push_back(
          with_saving(with_sizes(row, share.sizes), total_saving(findings, &share.entries)));
    }
  }
  report["contents"] = json_array(contents_by_type(inventory, apps), [](const ContentRow& row) {
    return with_sizes({{"category", row.category}, {"type", row.type}, {"files", row.files}}, row.sizes);
  });
  report["dex"] = Json::array();
  for (const Entry& entry : inventory.entries) {
    const JavaCode* code = fact_of(entry, &EntryFacts::java);
    if (code != nullptr && code->dex_version) report["dex"].push_back(dex_json(entry, *code));
  }
  report["packages"] = packages_json(merged_java_code(inventory, apps));
  const Saving saving = total_saving(findings);
  report["savings"] = {{"bytes", saving.bytes}, {"download_bytes", or_null(saving.download_bytes)}};
}

}  // namespace tare
