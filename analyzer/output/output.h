// Outputs appear whole or not at all: each is written near its destination, then renamed into place. The
// folders above it are made only then. Every failure throws Error("<path>: <cause>").
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/output/folder_record.h"
#include "analyzer/support/bytes.h"
#include "analyzer/support/scratch.h"

namespace tare {

// Whether `inner` is `outer` or lies inside it, with links followed. Neither need exist.
bool lies_within(const std::filesystem::path& inner, const std::filesystem::path& outer);

// Throws Error if `output` is one of `inputs`, or holds one. An empty path names no file.
void refuse_to_replace(const std::filesystem::path& output, const std::vector<std::string>& inputs);

// The same, and also if `output` lies inside one of them.
void refuse_to_overwrite(const std::filesystem::path& output, const std::vector<std::string>& inputs);

// Throws Error if `output` is a file with something in it, and its file_kind() is not `kind`. write_file()
// asks this itself: a command asks first only to spare the user the wait.
void refuse_other_kind(const std::filesystem::path& output, std::string_view kind);

// It replaces only a writable file of the same kind, which passes on its permissions. A device or pipe is
// written directly.
void write_file(const std::filesystem::path& path, Bytes bytes, bool executable = false);
void write_file(const std::filesystem::path& path, std::string_view text, bool executable = false);

enum class FolderKind { libraries, recipe };

// A folder of files. It replaces the destination only if that is empty, or is a folder of the same kind that
// this class wrote, with no file added or edited since. Removed unless committed.
class OutputDirectory {
 public:
  explicit OutputDirectory(const std::filesystem::path& destination,
                           const std::vector<std::string>& inputs = {},
                           FolderKind kind = FolderKind::libraries, bool replaces_edits = false);

  // Throws Error if `relative` leads outside the folder.
  void write(const std::filesystem::path& relative, Bytes bytes, bool executable = false) const;
  const std::filesystem::path& path() const { return staging_.path(); }
  void commit();

 private:
  void refuse_to_lose_files(const FolderRecord* successor) const;

  std::filesystem::path name_;  // as the user spelt it
  std::filesystem::path destination_;
  FolderKind kind_;
  bool replaces_edits_;
  ScratchPath staging_;
};

}  // namespace tare
