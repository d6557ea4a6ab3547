#include "analyzer/support/scratch.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <set>
#include <system_error>

#include "analyzer/support/error.h"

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
  const char* chosen = std::getenv("TMPDIR");
  return fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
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
  if (::mkdir(path().c_str(), S_IRWXU) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error("{}: {}; TMPDIR names the folder for temporary files", path().parent_path().string(), cause);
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
