#include <algorithm>
#include <map>

#include "advisor/size/size_map.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// A path of more parts keeps the rest in its name, so that no recursion follows it.
constexpr unsigned deepest_folder = 32;
constexpr size_t symbols_always_kept = 3;
constexpr size_t json_bytes_of_a_row = 40;

void add_size(std::optional<uint64_t>& sum, const std::optional<uint64_t>& part) {
  if (part) sum = sum.value_or(0) + *part;
}

std::vector<MapRow> nest(std::vector<MapRow> rows, char separator, unsigned depth) {
  std::vector<MapRow> nested;
  std::map<std::string, std::vector<MapRow>> folders;
  for (MapRow& row : rows) {
    const size_t end = row.name.find(separator, 1);
    if (end == std::string::npos || end + 1 == row.name.size() || row.name.starts_with('[') ||
        depth == deepest_folder) {
      nested.push_back(std::move(row));
      continue;
    }
    std::vector<MapRow>& folder = folders[row.name.substr(0, end)];
    row.name.erase(0, end + 1);
    folder.push_back(std::move(row));
  }
  // A Java package has classes of its own beside its subpackages.
  std::erase_if(nested, [&](MapRow& row) {
    const auto folder = folders.find(row.name);
    if (separator != '.' || folder == folders.end()) return false;
    row.name = "[its own classes]";
    folder->second.push_back(std::move(row));
    return true;
  });
  for (auto& [name, members] : folders) {
    std::vector<MapRow> children = nest(std::move(members), separator, depth + 1);
    if (children.size() == 1 && (children.front().kind == RowKind::folder || separator == '.')) {
      nested.push_back(std::move(children.front()));
      nested.back().name.insert(0, name + separator);
    } else {
      nested.push_back(group_rows(name, std::move(children)));
    }
  }
  return nested;
}

// In a diff, how much the row changed.
uint64_t weight_of(const MapRow& row) {
  const uint64_t old_bytes = row.old_bytes.value_or(0);
  return std::max(row.bytes, old_bytes) - std::min(row.bytes, old_bytes);
}

bool is_symbol(const MapRow& row) {
  return row.kind == RowKind::symbol;
}

template <typename Visit>
void for_each_list(MapRow& row, const Visit& visit) {
  const auto descend = [&](std::vector<MapRow>& rows) {
    visit(rows);
    for (MapRow& child : rows) for_each_list(child, visit);
  };
  descend(row.children);
  for (MapView& view : row.views) descend(view.rows);
}

void fold_list(std::vector<MapRow>& rows, uint64_t heaviest_folded) {
  const auto symbols = std::ranges::stable_partition(rows, std::not_fn(is_symbol));
  if (symbols.size() <= symbols_always_kept) return;
  std::ranges::stable_sort(symbols, std::greater(), weight_of);
  const auto first = std::find_if(symbols.begin() + symbols_always_kept, rows.end(),
                                  [&](const MapRow& row) { return weight_of(row) <= heaviest_folded; });
  if (rows.end() - first < 2) return;
  MapRow rest = group_rows("[" + count_of(rows.end() - first, "smaller row") + "]",
                           {std::make_move_iterator(first), std::make_move_iterator(rows.end())});
  rest.kind = RowKind::rest;
  rest.children.clear();
  rows.erase(first, rows.end());
  rows.push_back(std::move(rest));
}

}  // namespace

MapRow group_rows(std::string name, std::vector<MapRow> children) {
  MapRow group{.name = std::move(name), .kind = RowKind::folder, .children = std::move(children)};
  for (const MapRow& child : group.children) {
    group.bytes += child.bytes;
    add_size(group.stored_bytes, child.stored_bytes);
    add_size(group.download_bytes, child.download_bytes);
    add_size(group.vm_bytes, child.vm_bytes);
    add_size(group.old_bytes, child.old_bytes);
  }
  return group;
}

std::vector<MapRow> nest_rows(std::vector<MapRow> rows, char separator) {
  return nest(std::move(rows), separator, 0);
}

void fold_symbols(MapRow& root, size_t budget) {
  std::vector<std::pair<uint64_t, size_t>> costs;  // by weight
  for_each_list(root, [&](const std::vector<MapRow>& rows) {
    for (const MapRow& row : rows) {
      if (is_symbol(row)) costs.emplace_back(weight_of(row), row.name.size() + json_bytes_of_a_row);
    }
  });
  std::ranges::sort(costs, std::greater());
  size_t spent = 0;
  const auto first_over =
      std::ranges::find_if(costs, [&](const auto& cost) { return (spent += cost.second) > budget; });
  if (first_over == costs.end()) return;
  for_each_list(root, [&](std::vector<MapRow>& rows) { fold_list(rows, first_over->first); });
}

}  // namespace tare
