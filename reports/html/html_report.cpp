#include "reports/html/html_report.h"

#include <span>

#include "advisor/diff/diff_map.h"
#include "reports/format/json.h"

namespace tare {

std::string_view viewer_file(std::string_view path);  // made by cmake/viewer.cmake

namespace {

// With four ABIs of a 32 MB runtime and all their ops, this keeps a page under 3 MB.
constexpr size_t symbol_budget = 600'000;

std::optional<uint64_t> size_in(const Json& row, const char* key) {
  const auto found = row.find(key);
  return found != row.end() && found->is_number() ? std::optional(found->get<uint64_t>()) : std::nullopt;
}

// Of a diff: what changed inside each library, by its path.
using Insides = std::map<std::string, std::vector<MapView>>;

// The rows of a size or diff report. `dimensions` names their level, and then those below it.
std::vector<MapRow> read_rows(const Json& rows, std::span<const std::string> dimensions, Insides& insides) {
  const std::string dimension = dimensions.empty() ? "" : dimensions.front();
  std::vector<MapRow> mapped;
  for (const Json& row : rows) {
    MapRow& made = mapped.emplace_back(MapRow{
        .name = row.at("name").get<std::string>(),
        .inferred = row.value("inferred", false),
        .bytes = size_in(row, "new_bytes").value_or(size_in(row, "bytes").value_or(0)),
        .old_bytes = size_in(row, "old_bytes"),
        .children = read_rows(row.at("children"), dimensions.subspan(dimensions.empty() ? 0 : 1), insides),
    });
    if (!made.old_bytes) made.vm_bytes = size_in(row, "vm_bytes");
    if (dimension == "symbols" && made.children.empty()) made.kind = RowKind::symbol;
    if (dimension != "entries") continue;
    made.kind = made.name.starts_with('[') ? RowKind::overhead : RowKind::file;
    if (auto inside = insides.extract(made.name); inside && made.children.empty())
      made.views = std::move(inside.mapped());
  }
  if (dimension == "entries") return nest_rows(std::move(mapped), '/');
  if (dimension == "packages") return nest_rows(std::move(mapped), '.');
  return mapped;
}

// Moves the report's rows into a tree.
MapRow take_map(Json& report, const std::string& title) {
  Insides insides;
  Insides none;
  Json no_libraries = Json::array();
  for (Json& library : report.contains("libraries") ? report["libraries"] : no_libraries) {
    for (const std::string dimension : {"sections", "symbols"}) {
      std::vector<MapRow> rows = read_rows(library.at(dimension), {&dimension, 1}, none);
      if (!rows.empty())
        insides[library.at("path").get<std::string>()].push_back({dimension, std::move(rows)});
      library.erase(dimension);
    }
  }
  const auto dimensions = report.at("dimensions").get<std::vector<std::string>>();
  MapRow map = group_rows(title, read_rows(report.at("rows"), dimensions, insides));
  // A diff has no rows for what did not change.
  map.old_bytes = size_in(report, "old_bytes");
  map.bytes = size_in(report, "new_bytes").value_or(map.bytes);
  return map;
}

Json map_row_json(const MapRow& row) {
  Json json = {{"name", row.name}, {"bytes", row.bytes}};
  // Most rows are symbols, which the viewer need not be told.
  if (row.kind != RowKind::group && row.kind != RowKind::symbol) json["kind"] = row.kind;
  if (!row.use.empty()) json["use"] = row.use;
  if (row.inferred) json["inferred"] = true;
  if (row.stored_bytes) json["stored_bytes"] = *row.stored_bytes;
  if (row.download_bytes) json["download_bytes"] = *row.download_bytes;
  if (row.vm_bytes) json["vm_bytes"] = *row.vm_bytes;
  if (row.old_bytes) json["old_bytes"] = *row.old_bytes;
  if (row.old_download_bytes) json["old_download_bytes"] = *row.old_download_bytes;
  if (!row.children.empty()) json["children"] = json_array(row.children, map_row_json);
  for (const MapView& view : row.views) json["views"][view.dimension] = json_array(view.rows, map_row_json);
  return json;
}

// With no '<' in it, no text can end its script element or open a comment there.
std::string script_text(const Json& json) {
  std::string text;
  for (const char byte : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (byte == '<') {
      text += "\\u003c";
    } else {
      text += byte;
    }
  }
  return text;
}

}  // namespace

std::string html_report(Page page) {
  Json report = Json::parse(page.report);
  MapRow map = page.map ? std::move(*page.map) : take_map(report, page.title);
  report.erase("rows");
  if (page.diff != nullptr) add_file_changes(map, *page.diff);
  if (!page.keeps_all_rows) fold_symbols(map, symbol_budget);

  Json data = {{"command", page.command}, {"title", page.title}, {"tare_version", TARE_VERSION}};
  data["report"] = std::move(report);
  data["map"] = map_row_json(map);
  data["recipe"] = {
      {"command", page.recipe_command}, {"refusal", page.recipe_refusal}, {"files", page.recipe_files}};

  constexpr std::string_view hole = "@DATA@";
  std::string html(viewer_file("page.html"));
  return html.replace(html.find(hole), hole.size(), script_text(data));
}

}  // namespace tare
