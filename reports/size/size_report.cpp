#include "reports/size/size_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"
#include "reports/format/json.h"

namespace tare {
namespace {

Json size_row_json(const SizeRow& row) {
  Json json = {{"name", row.name}, {"bytes", row.bytes}, {"vm_bytes", row.vm_bytes}};
  if (row.classes != 0) json["classes"] = row.classes, json["methods"] = row.methods;
  if (row.inferred) json["inferred"] = true;
  if (!row.aliases.empty()) json["aliases"] = row.aliases;
  json["children"] = json_array(row.children, size_row_json);
  return json;
}

// One child in brackets, such as "[no dtype]" under a row for padding, says nothing new.
bool has_more_to_show(const SizeRow& row) {
  if (row.children.size() != 1) return !row.children.empty();
  const SizeRow& only = row.children.front();
  return !row.name.starts_with('[') || !only.name.starts_with('[') || has_more_to_show(only);
}

Text name_cell(const SizeRow& row, unsigned depth) {
  std::string words = std::string(2 * depth, ' ') + row.name;
  if (!row.aliases.empty()) words += fmt::format(" (and {})", count_of(row.aliases.size(), "other name"));
  if (row.inferred) words += " ~";
  Text cell(std::move(words), row.name.starts_with('[') ? Tone::faint
                              : row.children.empty()    ? Tone::plain
                                                        : Tone::strong);
  cell.is_code = true;
  return cell;
}

// Before the name in the last row, if the table has columns for them.
void add_counts(const SizeRow& row, Table& table) {
  std::vector<Text>& cells = table.rows.back();
  if (cells.size() == table.columns.size()) return;
  cells.insert(cells.end() - 1, {Text(row.classes == 0 ? "" : with_commas(row.classes)),
                                 Text(row.classes == 0 ? "" : with_commas(row.methods))});
}

void add_rows(const SizeRow& parent, unsigned depth, bool by_memory, Table& table) {
  const auto weight = by_memory ? &SizeRow::vm_bytes : &SizeRow::bytes;
  for (const SizeRow& row : parent.children) {
    const double share = parent.*weight == 0 ? 0 : 100.0 * row.*weight / parent.*weight;
    table.rows.push_back({fmt::format("{:.1f}%", share), size_text(row.bytes), size_text(row.vm_bytes),
                          name_cell(row, depth)});
    add_counts(row, table);
    if (has_more_to_show(row)) add_rows(row, depth + 1, by_memory, table);
  }
}

bool has_inferred(const SizeRow& row) {
  return row.inferred || std::ranges::any_of(row.children, has_inferred);
}

// Only these can fail to name code that is there.
bool needs_names(const std::string& dimension) {
  return dimension == "symbols" || dimension == "compileunits" || dimension == "components";
}

std::string footnote(const Breakdown& breakdown, const BreakdownRequest& request) {
  std::vector<std::string> notes;
  if (!request.filter.empty())
    notes.push_back("The filter left out " + human_size(breakdown.filtered_out_bytes) + ".");
  if (request.filter.empty() && breakdown.code_bytes != 0 &&
      std::ranges::any_of(request.dimensions, needs_names)) {
    notes.push_back(fmt::format("{:.1f}% of the code has a name.",
                                100.0 * breakdown.named_code_bytes / breakdown.code_bytes));
    if (breakdown.named_code_bytes < breakdown.code_bytes / 2 && request.debug_files.empty())
      notes.emplace_back("--debug-file names a stripped library's code; -d components needs no symbols.");
  }
  if (has_inferred(breakdown.total)) notes.emplace_back("~ marks a name or size that is inferred.");
  return join(notes, " ");
}

}  // namespace

Document size_document(const Breakdown& breakdown, const BreakdownRequest& request) {
  const SizeRow& total = breakdown.total;
  Table table{{{"share", true},
               {breakdown.is_unpacked ? "unpacked" : "in file", true},
               {"in memory", true},
               {join(request.dimensions, ", ")}}};
  if (total.classes != 0)
    table.columns.insert(table.columns.end() - 1, {{"classes", true}, {"methods", true}});
  add_rows(total, 0, request.sorts_by_memory, table);
  table.rows.push_back({"100.0%",
                        size_text(total.bytes),
                        size_text(total.vm_bytes),
                        {fmt::format("total ({} bytes)", with_commas(total.bytes)), Tone::strong}});
  add_counts(total, table);
  Document document{std::move(table)};
  if (const std::string note = footnote(breakdown, request); !note.empty())
    document.insert(document.end(), {Heading{}, Line{{{note, Tone::faint}}}});
  return document;
}

std::string size_json(const Breakdown& breakdown, const BreakdownRequest& request,
                      const std::vector<Diagnostic>& diagnostics) {
  return json_text({{"schema_version", schema_version},
                    {"dimensions", request.dimensions},
                    {"unpacked", breakdown.is_unpacked},
                    {"bytes", breakdown.total.bytes},
                    {"vm_bytes", breakdown.total.vm_bytes},
                    {"filtered_out_bytes", breakdown.filtered_out_bytes},
                    {"code_bytes", breakdown.code_bytes},
                    {"named_code_bytes", breakdown.named_code_bytes},
                    {"rows", json_array(breakdown.total.children, size_row_json)},
                    {"diagnostics", diagnostics_json(diagnostics)}});
}

}  // namespace tare
