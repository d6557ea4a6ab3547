// A list of objects is a table, named by its path: "libraries.ops". Its rows start with the names of the
// objects that hold them. An object within a row becomes columns: "runtime.version". A tree of `children`
// gives one row for each leaf and one column for each level, so that every column can be summed.
#include "reports/format/json_tables.h"

#include <algorithm>
#include <deque>
#include <map>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "reports/format/json.h"

namespace tare {
namespace {

using Cells = std::vector<std::pair<std::string, Text>>;  // by column

struct NamedTable {
  std::string name;
  Table table;
};

Text cell_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return code(value.get<std::string>());
  if (value.is_array()) {
    std::vector<std::string> parts;
    for (const Json& item : value) parts.push_back(cell_of(item).words);
    return code(join(parts, "; "));
  }
  Text text(value.dump());
  if (value.is_number_integer()) text.number = value.get<int64_t>();
  return text;
}

// "library" for "libraries".
std::string singular(std::string_view name) {
  name = name.substr(name.rfind('.') + 1);
  if (name.ends_with("ies")) return std::string(name.substr(0, name.size() - 3)) + "y";
  if (name.ends_with('s')) name.remove_suffix(name.ends_with("ches") ? 2 : 1);
  return std::string(name);
}

// The first of its keys that tells an object from its neighbours. Two ops may differ only in their domain.
Text identity_of(const Json& object, size_t index) {
  if (object.contains("domain") && object.contains("name"))
    return code(display_name({object["domain"].get<std::string>(), object["name"].get<std::string>()}));
  for (const char* key : {"/path", "/library", "/name", "/budget", "/model", "/slim/path", "/op/name"}) {
    if (const Json::json_pointer pointer(key); object.contains(pointer)) return cell_of(object[pointer]);
  }
  return cell_of(index);
}

// A dimension may be given twice, and each level needs a column of its own: "namespaces", "namespaces_2".
std::vector<std::string> level_titles(const Json& dimensions) {
  std::vector<std::string> titles;
  std::map<std::string, int> counts;
  for (const Json& dimension : dimensions) {
    const auto name = dimension.get<std::string>();
    const int count = ++counts[name];
    titles.push_back(count == 1 ? name : name + "_" + std::to_string(count));
  }
  return titles;
}

class Flattener {
 public:
  explicit Flattener(const Json& report)
      : dimensions_(level_titles(report.value("dimensions", Json::array()))) {
    Cells summary;
    table("summary");
    if (!dimensions_.empty()) name_tree_columns(report.contains("old_bytes"));
    add_fields("", "", report, {}, summary);
    add_row("summary", summary);
  }

  std::deque<NamedTable> tables;

 private:
  Table& table(const std::string& name) {
    const auto found = std::ranges::find(tables, name, &NamedTable::name);
    return found != tables.end() ? found->table : tables.emplace_back(NamedTable{name}).table;
  }

  // Scripts read these by position, so they are there even if no row has them, or there is no row.
  void name_tree_columns(bool is_diff) {
    std::vector<Column>& columns = table("rows").columns;
    for (const std::string& dimension : dimensions_) columns.push_back({dimension});
    for (const std::string_view title : split(
             is_diff ? "change bytes vm_bytes old_bytes new_bytes old_name" : "bytes vm_bytes inferred", ' '))
      columns.push_back({std::string(title)});
  }

  void add_row(const std::string& name, const Cells& cells) {
    Table& target = table(name);
    std::vector<Text>& row = target.rows.emplace_back();
    for (const auto& [title, cell] : cells) {
      const size_t place = std::ranges::find(target.columns, title, &Column::title) - target.columns.begin();
      if (place == target.columns.size()) target.columns.push_back({title});
      if (cell.number) target.columns[place].is_numeric = true;
      if (row.size() <= place) row.resize(place + 1, "");
      row[place] = cell;
    }
  }

  // `path` leads to the object from the report's top, and `prefix` from its row.
  void add_fields(const std::string& path, const std::string& prefix, const Json& object, const Cells& owners,
                  Cells& cells) {
    for (const auto& [key, value] : object.items()) {
      if (value.is_object()) {
        add_fields(path + key + ".", prefix + key + ".", value, owners, cells);
      } else if (value.is_array() && (value.empty() || value.front().is_object())) {
        if (key != "children") add_list(path + key, value, owners);
      } else {
        cells.emplace_back(prefix + key, cell_of(value));
      }
    }
  }

  void add_list(const std::string& name, const Json& list, const Cells& owners) {
    table(name);
    if (name == "rows" && !dimensions_.empty()) return add_leaves(list, {});
    for (size_t i = 0; i < list.size(); ++i) {
      Cells cells = owners;
      Cells inner_owners = owners;
      const std::string title = singular(name);
      inner_owners.emplace_back(list[i].contains(title) ? title + "_id" : title, identity_of(list[i], i));
      add_fields(name + ".", "", list[i], inner_owners, cells);
      add_row(name, cells);
    }
  }

  void add_leaves(const Json& rows, const std::vector<Text>& above) {
    for (const Json& row : rows) {
      std::vector<Text> names = above;
      names.push_back(cell_of(row["name"]));
      if (!row["children"].empty()) {
        add_leaves(row["children"], names);
        continue;
      }
      Cells cells;
      for (size_t i = 0; i < dimensions_.size(); ++i)
        cells.emplace_back(dimensions_[i], i < names.size() ? names[i] : "");
      add_fields("rows.", "", row, {}, cells);
      std::erase_if(cells, [](const auto& cell) { return cell.first == "name"; });
      add_row("rows", cells);
    }
  }

  std::vector<std::string> dimensions_;
};

std::string filled_names(const std::deque<NamedTable>& tables) {
  std::vector<std::string> names;
  for (const NamedTable& each : tables) {
    if (!each.table.rows.empty()) names.push_back(each.name);
  }
  return join(names, ", ");
}

}  // namespace

Document json_tables(std::string_view report, const std::vector<std::string>& wanted) {
  std::deque<NamedTable> tables = Flattener(Json::parse(report)).tables;
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const NamedTable& each : tables) names.push_back(each.name);
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) != 0; };

  std::vector<std::string> chosen = wanted;
  if (wanted.empty() && has("rows")) chosen = {"rows"};
  if (chosen.empty() || std::ranges::count(chosen, "all") != 0) chosen = names;
  Document document;
  for (const std::string& name : chosen) {
    const auto found = std::ranges::find(tables, name, &NamedTable::name);
    // What lies inside an empty list is empty too.
    const auto owner = std::ranges::find(tables, name.substr(0, name.rfind('.')), &NamedTable::name);
    if (found == tables.end() && (owner == tables.end() || !owner->table.rows.empty()))
      throw Error("--table {}: this report has {}", name, filled_names(tables));
    Table table = found == tables.end() ? Table() : found->table;
    if (table.rows.empty() && chosen == names) continue;
    document.emplace_back(Heading{name});
    document.emplace_back(std::move(table));
  }
  return document;
}

}  // namespace tare
