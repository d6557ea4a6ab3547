#include <algorithm>
#include <map>
#include <span>

#include "advisor/size/file_part.h"
#include "advisor/size/size_map.h"
#include "analyzer/package/entry_facts.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

std::vector<MapRow> map_rows(std::vector<SizeRow>& rows, bool are_symbols) {
  std::vector<MapRow> mapped;
  for (SizeRow& row : rows) {
    if (row.bytes == 0) continue;  // in memory only
    MapRow& made = mapped.emplace_back(MapRow{.name = std::move(row.name),
                                              .kind = are_symbols ? RowKind::symbol : RowKind::group,
                                              .inferred = row.inferred,
                                              .bytes = row.bytes,
                                              .children = map_rows(row.children, true)});
    // A bracketed row under its own name, or another, says nothing new.
    if (made.children.size() == 1 && made.children.front().name.starts_with('[')) made.children.clear();
  }
  return mapped;
}

std::vector<MapRow> map_packages(const JavaCode& code) {
  std::vector<MapRow> rows;
  rows.reserve(code.packages.size());
  for (const auto& [name, counts] : code.packages) rows.push_back({.name = name, .bytes = counts.bytes});
  return nest_rows(std::move(rows), '.');
}

// By type, and then by op.
std::vector<MapRow> map_tensors(const std::vector<FilePart>& parts) {
  std::map<std::string, std::map<std::string, std::vector<MapRow>>> tree;
  for (const FilePart& part : parts)
    tree[part.type][part.op].push_back({.name = part.tensor, .kind = RowKind::symbol, .bytes = part.bytes});
  std::vector<MapRow> types;
  for (auto& [type, by_op] : tree) {
    std::vector<MapRow> ops;
    for (auto& [op, tensors] : by_op) ops.push_back(group_rows(op, std::move(tensors)));
    types.push_back(group_rows(type, std::move(ops)));
    if (by_op.size() == 1 && by_op.contains(type)) types.back().children.clear();
  }
  return types;
}

void mark_uses(std::vector<MapRow>& rows, const Coverage& coverage) {
  std::map<std::string, std::string_view> uses = {{"[runtime core]", "core"},
                                                  {"[shared by several ops]", "shared"}};
  for (const OpCoverage& op : coverage.ops) uses[display_name(op.op)] = op.use();
  for (MapRow& row : rows) {
    if (const auto found = uses.find(row.name); found != uses.end()) row.use = found->second;
  }
}

class ContentsMapper {
 public:
  ContentsMapper(const Inventory& inventory, const Advice& advice, BreakdownRequest naming, Workers& workers)
      : inventory_(inventory),
        advice_(advice),
        request_(std::move(naming)),
        workers_(workers),
        one_file_(inventory) {
    for (size_t i = 0; i < inventory.libraries.size(); ++i)
      libraries_[{inventory.libraries[i].input, inventory.libraries[i].path}] = i;
  }

  MapRow map() {
    std::vector<MapRow> inputs;
    std::span<const Entry> entries = inventory_.entries;
    for (size_t i = 0; i < inventory_.inputs.size(); ++i) {
      const auto end = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.input != i; });
      const auto count = static_cast<size_t>(end - entries.begin());
      inputs.push_back(map_input(inventory_.inputs[i], entries.first(count)));
      entries = entries.subspan(count);
    }
    if (inputs.size() == 1) return std::move(inputs.front());
    return group_rows(count_of(inventory_.inputs.size(), "input"), std::move(inputs));
  }

 private:
  MapRow map_input(const Input& input, std::span<const Entry> entries) {
    const std::string name(base_name(input.path).empty() ? input.path : base_name(input.path));
    std::vector<MapRow> files = map_files(entries, 0);
    if (files.size() == 1 && entries.front().path == input.path) {
      files.front().name = name;
      return std::move(files.front());
    }
    MapRow whole = group_rows(name, nest_rows(std::move(files), '/'));
    const uint64_t stored = whole.stored_bytes.value_or(0);
    if (stored >= input.bytes) return whole;
    MapRow overhead{.name = "[ZIP records, signatures and padding]",
                    .kind = RowKind::overhead,
                    .stored_bytes = input.bytes - stored};
    if (const auto all = input.download_bytes)
      overhead.download_bytes = *all - std::min(*all, whole.download_bytes.value_or(0));
    whole.children.push_back(std::move(overhead));
    return group_rows(name, std::move(whole.children));
  }

  // An archive's entries follow it, one level deeper. Their paths start with `prefix` bytes of its own.
  std::vector<MapRow> map_files(std::span<const Entry> entries, size_t prefix) {
    std::vector<MapRow> files;
    for (size_t i = 0, end = 1; i < entries.size(); i = end++) {
      const Entry& entry = entries[i];
      while (end < entries.size() && entries[end].depth > entry.depth) ++end;
      MapRow file = end == i + 1 ? map_file(entry) : map_archive(entry, entries.subspan(i + 1, end - i - 1));
      file.name = entry.path.substr(std::min(prefix, entry.path.size()));
      // Files in an inner archive are compressed again with it, so theirs would not add up to its sizes.
      if (entry.depth == 0) {
        file.stored_bytes = entry.stored_bytes;
        file.download_bytes = entry.download_bytes;
      }
      if (std::ranges::count(inventory_.models, entry.path, &Model::path) != 0) file.kind = RowKind::model;
      files.push_back(std::move(file));
    }
    return files;
  }

  MapRow map_archive(const Entry& archive, std::span<const Entry> members) {
    const std::string prefix = member_path(archive.path, "");
    MapRow row = group_rows(
        "", nest_rows(map_files(members, members.front().path.starts_with(prefix) ? prefix.size() : 0), '/'));
    row.kind = RowKind::file;
    return row;
  }

  MapRow map_file(const Entry& entry) {
    MapRow file{.kind = RowKind::file, .bytes = entry.bytes};
    if (const auto found = libraries_.find({entry.input, entry.path}); found != libraries_.end()) {
      if (inventory_.libraries[found->second].bytes == entry.bytes) add_views(file, entry, found->second);
    } else if (const JavaCode* code = fact_of(entry, &EntryFacts::java);
               code != nullptr && code->dex_version) {
      file.children = map_packages(*code);
    } else {
      file.children = map_tensors(split_models(inventory_, entry));
    }
    return file;
  }

  void add_views(MapRow& file, const Entry& entry, size_t library) {
    file.kind = RowKind::library;
    std::vector<BreakdownRequest> requests;
    for (const std::string dimension : {"ops", "components"}) {
      if (dimension == "ops" && !inventory_.libraries[library].program) continue;
      BreakdownRequest& request = requests.emplace_back(request_);
      request.dimensions = {dimension, "symbols"};
      request.most_rows = 0;
    }
    one_file_.entries = {entry};
    std::vector<Breakdown> breakdowns = break_down_each(one_file_, requests, workers_);
    for (size_t i = 0; i < requests.size(); ++i)
      file.views.push_back({requests[i].dimensions.front(), map_rows(breakdowns[i].total.children, false)});
    if (file.views.front().dimension == "ops" && library < advice_.libraries.size())
      mark_uses(file.views.front().rows, advice_.libraries[library].coverage);
  }

  const Inventory& inventory_;
  const Advice& advice_;
  BreakdownRequest request_;
  Workers& workers_;
  Inventory one_file_;  // the same, but for its entries: two inputs may hold the same path
  std::map<std::pair<size_t, std::string_view>, size_t> libraries_;  // by input and path
};

}  // namespace

MapRow map_contents(const Inventory& inventory, const Advice& advice, const BreakdownRequest& naming,
                    Workers& workers) {
  return ContentsMapper(inventory, advice, naming, workers).map();
}

}  // namespace tare
