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

class FileChanges {
 public:
  explicit FileChanges(const Diff& diff)
      : before_(diff.before),
        after_(diff.after),
        has_packages_(diff.before.inventory && diff.after.inventory) {
    for (const auto& pair : diff.renamed) old_paths_.emplace(pair.after->path, pair.before->path);
  }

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

 private:
  void describe_file(MapRow& row, std::string_view path) const {
    const auto renamed = old_paths_.find(path);
    const std::string_view old_path = renamed == old_paths_.end() ? path : renamed->second;
    if (const auto old = before_.download_of(old_path), now = after_.download_of(path); old && now) {
      row.old_download_bytes = old;
      row.download_bytes = now;
    }
    if (!has_packages_) return;
    std::vector<MapRow> packages = package_changes(before_.packages_of(old_path), after_.packages_of(path));
    if (!packages.empty()) row.views.push_back({"packages", std::move(packages)});
  }

  Side before_;
  Side after_;
  bool has_packages_;
  std::map<std::string_view, std::string_view> old_paths_;  // of the renamed files
};

}  // namespace

void add_file_changes(MapRow& map, const Diff& diff) {
  if (diff.dimensions == std::vector<std::string>{"entries"} && !diff.before.tree && !diff.after.tree)
    FileChanges(diff).visit(map, "");
}

}  // namespace tare
