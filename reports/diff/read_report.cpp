#include "reports/diff/read_report.h"

#include <algorithm>

#include "analyzer/ml/json_depth.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "reports/format/json.h"
#include "reports/format/names.h"

namespace tare {
namespace {

constexpr unsigned deepest_json = 64;
constexpr uint64_t largest_size = uint64_t{1} << 48;

const Json& field(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

std::string text_at(const Json& object, const char* key) {
  return field(object, key).is_null() ? "" : object[key].get<std::string>();
}

uint64_t size_at(const Json& object, const char* key) {
  const Json& value = field(object, key);
  if (!value.is_number_unsigned() || value.get<uint64_t>() > largest_size)
    throw Error("the report is damaged: \"{}\" is {}, not a size", key, value.dump().substr(0, 40));
  return value;
}

std::optional<uint64_t> optional_size_at(const Json& object, const char* key) {
  return field(object, key).is_null() ? std::nullopt : std::optional(size_at(object, key));
}

Snapshot::Sizes sizes_in(const Json& object) {
  return {size_at(object, "bytes"), size_at(object, "stored_bytes"),
          optional_size_at(object, "download_bytes")};
}

OpId op_in(const Json& object) {
  return {text_at(object, "domain"), text_at(object, "name")};
}

SizeRow tree_in(const Json& rows) {
  SizeRow parent;
  for (const Json& each : rows) {
    SizeRow& row = parent.children.emplace_back(tree_in(field(each, "children")));
    row.name = text_at(each, "name");
    parent.bytes += row.bytes = size_at(each, "bytes");
    parent.vm_bytes += row.vm_bytes = size_at(each, "vm_bytes");
  }
  return parent;
}

void read_size_report(const Json& report, Snapshot& snapshot) {
  Snapshot::Tree& tree = snapshot.tree.emplace();
  tree.dimensions = report.at("dimensions").get<std::vector<std::string>>();
  const std::vector<std::string> known = dimension_names();
  for (const std::string& dimension : tree.dimensions) {
    if (std::ranges::count(known, dimension) == 0) throw Error("this tare has no dimension {}", dimension);
  }
  if (tree.dimensions.empty()) throw Error("the report is damaged: it has no dimensions");
  tree.breakdown.total = tree_in(report["rows"]);
  tree.breakdown.is_unpacked = report.value("unpacked", false);
  snapshot.kind = InputKind::report;
  snapshot.total.stored = snapshot.total.unpacked = tree.breakdown.total.bytes;
}

void read_files(const Json& report, Snapshot& snapshot) {
  std::vector<std::string> paths;
  snapshot.total.download = 0;
  for (const Json& input : report.at("inputs")) {
    paths.push_back(text_at(input, "path"));
    snapshot.kind = input_kind_named(text_at(input, "kind"));
    snapshot.total.stored += size_at(input, "bytes");
    const auto download = optional_size_at(input, "download_bytes");
    if (!download) snapshot.total.download.reset();
    if (snapshot.total.download) *snapshot.total.download += *download;
  }
  snapshot.path = join(paths, ", ");
  for (const Json& entry : report["entries"]) {
    const auto depth = static_cast<int>(size_at(entry, "depth"));
    if (!snapshot.files.empty()) snapshot.files.back().holds_files = depth > snapshot.files.back().depth;
    snapshot.files.push_back({text_at(entry, "path"), depth, sizes_in(entry), text_at(entry, "hash")});
    if (depth == 0) snapshot.total.unpacked += snapshot.files.back().sizes.unpacked;
  }
  for (const Json& overhead : field(report, "overhead"))
    snapshot.overhead.push_back({text_at(overhead, "kind"), size_at(overhead, "bytes")});
  // Where the inputs are several apps, the largest stands for them.
  for (const Json& share : field(report, "abis")) {
    if (text_at(share, "abi").empty()) continue;
    Snapshot::Sizes& sizes = snapshot.abis[text_at(share, "abi")];
    if (size_at(share, "stored_bytes") >= sizes.stored) sizes = sizes_in(share);
  }
}

Snapshot::Binary library_in(const Json& json) {
  const Json& runtime = field(json, "runtime");
  Snapshot::Binary library{text_at(json, "path"), text_at(json, "abi"), size_at(json, "bytes"),
                           text_at(runtime, "name"), text_at(runtime, "version")};
  for (const Json& op : field(json, "ops"))
    library.ops.push_back({op_in(op), text_at(op, "status"), optional_size_at(op, "exclusive_bytes")});
  library.sections = tree_in(field(json, "sections"));
  return library;
}

Finding finding_in(const Json& json) {
  Finding finding{.rule = text_at(json, "rule"),
                  .path = text_at(json, "path"),
                  .message = text_at(json, "message"),
                  .fix = text_at(json, "fix")};
  for (const Severity severity : {Severity::warning, Severity::error}) {
    if (name_of(severity) == text_at(json, "severity")) finding.severity = severity;
  }
  return finding;
}

void read_audit_report(const Json& report, Snapshot& snapshot) {
  read_files(report, snapshot);
  snapshot.download_method = text_at(report, "download_method");
  for (const Json& library : field(report, "libraries")) snapshot.libraries.push_back(library_in(library));
  for (const Json& model : field(report, "models")) {
    snapshot.models.push_back({text_at(model, "path")});
    for (const Json& op : field(model, "ops")) snapshot.models.back().ops.insert(display_name(op_in(op)));
  }
  // A finding that was suppressed then is not new now.
  for (const char* key : {"findings", "suppressed_findings"}) {
    for (const Json& finding : field(report, key)) snapshot.findings.push_back(finding_in(finding));
  }
}

Snapshot snapshot_in(const Json& report) {
  const Json& version = field(report, "schema_version");
  if (version.is_null()) throw Error("it is JSON, but not a report of tare's");
  if (version != schema_version)
    throw Error("its schema_version is {}, and this tare reads {}", version.dump(), schema_version);
  Snapshot snapshot;
  if (report.contains("entries")) {
    read_audit_report(report, snapshot);
  } else if (report.contains("rows") && !report.contains("old_bytes")) {
    read_size_report(report, snapshot);
  } else {
    throw Error("only the reports of `tare audit` and `tare size` can be compared");
  }
  for (const Json& each : field(report, "diagnostics"))
    snapshot.diagnostics.push_back({text_at(each, "path"), text_at(each, "message")});
  return snapshot;
}

}  // namespace

Snapshot read_report(std::string_view text) {
  if (json_depth(text, deepest_json) > deepest_json)
    throw Error("it is JSON, but nested more deeply than any report");
  try {
    return snapshot_in(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("the report is damaged or cut short:{}", cause.substr(cause.find(']') + 1, 200));
  }
}

}  // namespace tare
