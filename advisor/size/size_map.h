// The tree behind the HTML report's treemap and file list. Every sum that the page shows is made here.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advisor/rules/advice.h"
#include "advisor/size/breakdown.h"

namespace tare {

struct MapView;

enum class RowKind { group, folder, file, library, model, symbol, overhead, rest };

constexpr std::string_view name_of(RowKind value) {
  constexpr std::string_view names[] = {"group", "folder", "file",     "library",
                                        "model", "symbol", "overhead", "rest"};
  return names[static_cast<size_t>(value)];
}

// A size that a row does not have is absent: what lies inside a file has no stored or download size.
struct MapRow {
  std::string name;
  RowKind kind = RowKind::group;
  std::string use;  // for an op and its like: "used", "kept", "unused", "unknown", "shared" or "core"
  bool inferred = false;
  uint64_t bytes = 0;  // uncompressed; in a diff, the new size
  std::optional<uint64_t> stored_bytes;
  std::optional<uint64_t> download_bytes;
  std::optional<uint64_t> vm_bytes;
  std::optional<uint64_t> old_bytes;
  std::optional<uint64_t> old_download_bytes;
  std::vector<MapRow> children;  // they sum to this row
  std::vector<MapView> views;    // instead of children, for a library: each sums to this row
};

struct MapView {
  std::string dimension;
  std::vector<MapRow> rows;
};

// A row with these children, and their sums.
MapRow group_rows(std::string name, std::vector<MapRow> children);

// Puts rows that are named by path into folders. A folder with only a folder in it is joined to that one.
std::vector<MapRow> nest_rows(std::vector<MapRow> rows, char separator);

// Sums the smallest symbols of each list into one row, until the rest take about this many bytes of JSON.
void fold_symbols(MapRow& root, size_t budget);

// The inputs: their folders and files, and what is inside each library and DEX file. `naming` says how
// symbols are named and charged; its dimensions are not used.
MapRow map_contents(const Inventory& inventory, const Advice& advice, const BreakdownRequest& naming,
                    Workers& workers);

}  // namespace tare
