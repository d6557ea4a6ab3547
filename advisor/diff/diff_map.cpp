#include "advisor/diff/diff_map.h"

#include <algorithm>
#include <map>

#include "advisor/size/file_part.h"

namespace tare {
namespace {

class Side {
 public:
  explicit Side(const Snapshot& snapshot) {
    for (const Snapshot::File& file : snapshot.files) downloads_[file.path] = file.sizes.download;
    if (!snapshot.inventory) return;
    for (const Entry& entry : snapshot.inventory->entries) entries_[entry.path] = &entry;
  }

  // A file that is absent takes nothing.
  std::optional<uint64_t> download_of(std::string_view path) const {
    const auto found = downloads_.find(path);
    return found == downloads_.end() ? 0 : found->second;
  }

  std::vector<FilePart> packages_of(std::string_view path) const {
    const auto found = entries_.find(path);
    return found == entries_.end() ? std::vector<FilePart>() : split_packages(*found->second);
  }

 private:
  std::map<std::string_view, std::optional<uint64_t>> downloads_;
  std::map<std::string_view, const Entry*> entries_;
};

std::vector<MapRow> package_changes(const std::vector<FilePart>& before, const std::vector<FilePart>& after) {
  std::map<std::string, std::pair<uint64_t, uint64_t>> sizes;
  for (const FilePart& part : before) sizes[part.package].first += part.bytes;
  for (const FilePart& part : after) sizes[part.package].second += part.bytes;
  std::vector<MapRow> rows;
  for (const auto& [name, size] : sizes) {
    if (size.first != size.second)
      rows.push_back({.name = name, .bytes = size.second, .old_bytes = size.first});
  }
  return nest_rows(std::move(rows), '.');
}

struct FileChanges {
  const Diff& diff;
  Side before{diff.before};
  Side after{diff.after};

  void visit(MapRow& row, const std::string& path) const {
    if (row.kind == RowKind::file) return describe_file(row, path);
    if (row.kind != RowKind::folder) return;
    for (MapRow& child : row.children) {
      visit(child, path.empty() ? child.name : path + "/" + child.name);
      if (!child.download_bytes || !child.old_download_bytes) continue;
      row.download_bytes = row.download_bytes.value_or(0) + *child.download_bytes;
      row.old_download_bytes = row.old_download_bytes.value_or(0) + *child.old_download_bytes;
    }
  }

  void describe_file(MapRow& row, const std::string& path) const {
    const auto renamed = std::ranges::find(
        diff.renamed, path, [](const auto& pair) { return std::string_view(pair.after->path); });
    const std::string& old_path = renamed == diff.renamed.end() ? path : renamed->before->path;
    if (before.download_of(old_path) && after.download_of(path)) {
      row.old_download_bytes = before.download_of(old_path);
      row.download_bytes = after.download_of(path);
    }
    if (!diff.before.inventory || !diff.after.inventory) return;
    std::vector<MapRow> packages = package_changes(before.packages_of(old_path), after.packages_of(path));
    if (!packages.empty()) row.views.push_back({"packages", std::move(packages)});
  }
};

}  // namespace

void add_file_changes(MapRow& map, const Diff& diff) {
  if (diff.dimensions == std::vector<std::string>{"entries"} && !diff.before.tree && !diff.after.tree)
    FileChanges{diff}.visit(map, "");
}

}  // namespace tare
