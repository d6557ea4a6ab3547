#include "analyzer/support/scratch.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <random>
#include <set>
#include <system_error>

#include "analyzer/support/error.h"
#include "analyzer/support/host.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

struct Scratch {
  std::recursive_mutex mutex;
  std::set<fs::path> paths;
};

// Never destroyed: a signal may come while the process exits.
Scratch& scratch() {
  static auto* const state = new Scratch;
  return *state;
}

// After a signal the other threads run on, and one may add a file to a folder that was just emptied.
void remove_whole(const fs::path& path) {
  constexpr int most_tries = 100;
  for (int tries = 0; tries < most_tries; ++tries) {
    std::error_code error;
    fs::remove_all(path, error);
    if (error != std::errc::directory_not_empty) return;
  }
}

fs::path temporary_root() {
  llvm::SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*ErasedOnReboot=*/true, folder);
  return fs::absolute(folder.empty() ? "/tmp" : folder.c_str());
}

}  // namespace

ScratchPath::ScratchPath(const fs::path& folder, std::string_view prefix) {
  std::random_device random;
  path_ = folder / fmt::format("{}{:08x}{:08x}", prefix, random(), random());
  const auto lock = lock_scratch();
  scratch().paths.insert(path_);
}

ScratchPath::~ScratchPath() {
  const auto lock = lock_scratch();
  remove_whole(path_);
  scratch().paths.erase(path_);
}

TemporaryDirectory::TemporaryDirectory() : ScratchPath(temporary_root(), "tare-") {
  const auto lock = lock_scratch();
  if (const auto error = llvm::sys::fs::create_directory(path().string(), false, llvm::sys::fs::owner_all)) {
    throw Error("{}: {}; {} names the folder for temporary files", path().parent_path().string(),
                error.message(), host_system == HostSystem::windows ? "TMP" : "TMPDIR");
  }
}

std::unique_lock<std::recursive_mutex> lock_scratch() {
  return std::unique_lock(scratch().mutex);
}

bool is_scratch(const fs::path& path) {
  const auto lock = lock_scratch();
  return std::ranges::any_of(scratch().paths, [&](const fs::path& root) {
    return std::ranges::mismatch(root, path).in1 == root.end();
  });
}

void abandon_scratch() {
  scratch().mutex.lock();
  for (const fs::path& path : scratch().paths) remove_whole(path);
}

}  // namespace tare
