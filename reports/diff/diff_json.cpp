#include "reports/audit/checks_report.h"
#include "reports/diff/diff_report.h"
#include "reports/format/json.h"

namespace tare {
namespace {

using Binary = Snapshot::Binary;
using Op = Snapshot::Op;

Json diff_row_json(const DiffRow& row) {
  Json json = {{"name", row.name},
               {"change", row.change == Change::added     ? "added"
                          : row.change == Change::removed ? "removed"
                                                          : "changed"},
               {"bytes", row.growth()},
               {"vm_bytes", row.vm_growth},
               {"old_bytes", row.old_bytes},
               {"new_bytes", row.new_bytes},
               {"old_name", text_or_null(row.old_name)}};
  json["children"] = json_array(row.children, diff_row_json);
  return json;
}

Json rows_json(DiffRow total, unsigned most_rows) {
  fold_small_rows(total, most_rows);
  return json_array(total.children, diff_row_json);
}

Json side_json(const Snapshot& side) {
  return {{"path", side.source}, {"kind", side.kind}};
}

Json abi_json(const AbiChange& change) {
  return {{"abi", change.abi},
          {"old_bytes", change.before.stored},
          {"new_bytes", change.after.stored},
          {"old_download_bytes", or_null(change.before.download)},
          {"new_download_bytes", or_null(change.after.download)}};
}

Json op_change_json(const Pair<Op>& pair) {
  const auto status = [](const Op* op) { return op != nullptr ? Json(op->status) : Json(); };
  const auto bytes = [](const Op* op) { return op != nullptr ? or_null(op->bytes) : Json(0); };
  return {{"name", pair.latest().id.name},     {"domain", pair.latest().id.domain},
          {"old_status", status(pair.before)}, {"new_status", status(pair.after)},
          {"old_bytes", bytes(pair.before)},   {"new_bytes", bytes(pair.after)}};
}

Json runtime_json(const Binary* library) {
  if (library == nullptr || library->runtime.empty()) return {};
  return library->runtime + (library->runtime_version.empty() ? "" : " ") + library->runtime_version;
}

Json library_change_json(const LibraryChange& change, unsigned most_rows) {
  const auto& [before, after] = change.library;
  return {{"path", change.library.latest().path},
          {"old_path", before != nullptr ? Json(before->path) : Json()},
          {"abi", change.library.latest().abi},
          {"old_bytes", before != nullptr ? before->bytes : 0},
          {"new_bytes", after != nullptr ? after->bytes : 0},
          {"old_runtime", runtime_json(before)},
          {"new_runtime", runtime_json(after)},
          {"sections", rows_json(change.sections, most_rows)},
          {"symbols", rows_json(change.symbols, most_rows)},
          {"ops", json_array(change.ops, op_change_json)}};
}

Json model_change_json(const ModelChange& change) {
  return {{"path", change.path}, {"added_ops", change.added_ops}, {"removed_ops", change.removed_ops}};
}

Json rename_json(const Pair<Snapshot::File>& pair) {
  return {{"path", pair.after->path}, {"old_path", pair.before->path}};
}

}  // namespace

std::string diff_json(const Diff& diff, const Checks& checks, unsigned most_rows) {
  const auto library = [&](const LibraryChange& change) { return library_change_json(change, most_rows); };
  Json report = {{"schema_version", schema_version},
                 {"old", side_json(diff.before)},
                 {"new", side_json(diff.after)},
                 {"dimensions", diff.dimensions},
                 {"unpacked", diff.is_unpacked},
                 {"bytes", diff.total.growth()},
                 {"vm_bytes", diff.total.vm_growth},
                 {"old_bytes", diff.total.old_bytes},
                 {"new_bytes", diff.total.new_bytes},
                 {"old_download_bytes", or_null(diff.before.total.download)},
                 {"new_download_bytes", or_null(diff.after.total.download)},
                 {"rows", rows_json(diff.total, most_rows)},
                 {"renamed", json_array(diff.renamed, rename_json)},
                 {"abis", json_array(diff.abis, abi_json)},
                 {"libraries", json_array(diff.libraries, library)},
                 {"models", json_array(diff.models, model_change_json)},
                 {"findings", json_array(diff.new_findings, brief_finding_json)},
                 {"resolved_findings", json_array(diff.resolved_findings, brief_finding_json)},
                 {"diagnostics", diagnostics_json(diff.diagnostics)}};
  add_checks_json(report, checks);
  return json_text(report);
}

}  // namespace tare
