// The unfinished files of this process. A destructor removes each in the ordinary way; they are also listed,
// for when a signal ends the process and no destructor runs.
#pragma once

#include <filesystem>
#include <mutex>
#include <string_view>

namespace tare {

// An unused name in `folder`. Whatever is put there, file or folder, is removed with this object.
class ScratchPath {
 public:
  ScratchPath(const std::filesystem::path& folder, std::string_view prefix);
  ~ScratchPath();
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A private folder under $TMPDIR or /tmp, by its absolute path. Throws Error("<folder>: <cause>").
class TemporaryDirectory : public ScratchPath {
 public:
  TemporaryDirectory();
};

// Hold it while making or renaming scratch files, so that an interrupt finds each step whole.
std::unique_lock<std::recursive_mutex> lock_scratch();

// Whether the path lies in a ScratchPath, and so is no file of the user's.
bool is_scratch(const std::filesystem::path& path);

// For a process that is about to end: removes them all, and keeps the lock, so that no more are made.
void abandon_scratch();

}  // namespace tare
