#include <algorithm>

#include "analyzer/support/text.h"
#include "reports/format/document.h"

namespace tare {
namespace {

// Quoted as in RFC 4180. A spreadsheet runs text that starts like a formula, unless a ' comes first.
std::string field(const Text& cell) {
  if (cell.number) return std::to_string(*cell.number);
  std::vector<std::string> lines;
  for (const std::string_view line : split(cell.words, '\n')) lines.push_back(printable(line));
  std::string text = join(lines, "\n");
  if (trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\n") == std::string::npos) return text;
  return '"' + join(split(text, '"'), "\"\"") + '"';
}

// Where each of the table's columns lies in `titles`, which gains those that it lacks.
std::vector<size_t> place_columns(const Table& table, std::vector<std::string>& titles) {
  std::vector<size_t> places;
  for (const Column& column : table.columns) {
    size_t place = 0;
    while (place < titles.size() && (titles[place] != column.title || std::ranges::count(places, place) != 0))
      ++place;
    if (place == titles.size()) titles.push_back(column.title);
    places.push_back(place);
  }
  return places;
}

}  // namespace

std::string to_csv(const Document& document) {
  std::vector<std::pair<std::string, const Table*>> tables;
  std::string heading;
  for (const auto& block : document) {
    if (const auto* each = std::get_if<Heading>(&block)) heading = each->title;
    if (const auto* table = std::get_if<Table>(&block)) tables.emplace_back(heading, table);
  }
  const bool is_mixed = tables.size() > 1;
  std::vector<std::string> titles;
  if (is_mixed) titles.emplace_back("table");
  for (const auto& [name, table] : tables) place_columns(*table, titles);
  if (titles.empty()) return "";

  std::vector<std::string> fields;
  fields.reserve(titles.size());
  for (const std::string& title : titles) fields.push_back(field(title));
  std::string output = join(fields, ",") + '\n';
  for (const auto& [name, table] : tables) {
    const std::vector<size_t> places = place_columns(*table, titles);
    for (const std::vector<Text>& row : table->rows) {
      fields.assign(titles.size(), "");
      if (is_mixed) fields[0] = field(name);
      for (size_t i = 0; i < row.size(); ++i) fields[places[i]] = field(row[i]);
      output += join(fields, ",") + '\n';
    }
  }
  return output;
}

}  // namespace tare
