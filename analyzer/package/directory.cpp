#include "analyzer/package/directory.h"

#include <algorithm>
#include <deque>
#include <set>

#include "analyzer/support/error.h"

namespace tare {

namespace fs = std::filesystem;

std::vector<ListedFile> list_directory(const fs::path& root, std::vector<Diagnostic>& diagnostics) {
  std::vector<ListedFile> files;
  std::set<fs::path> seen;
  std::deque<fs::path> pending = {""};  // links wait at the back, until all real names are taken
  while (!pending.empty()) {
    const fs::path name = pending.front();
    pending.pop_front();
    try {
      const fs::path real = fs::canonical(root / name);
      if (!seen.insert(real).second) continue;
      if (fs::is_regular_file(real)) files.push_back({name.generic_string(), fs::file_size(real)});
      if (!fs::is_directory(real)) continue;
      const std::set<fs::directory_entry> children(fs::directory_iterator(real), {});
      for (const fs::directory_entry& child : children) {
        const fs::path own_name = child.path().filename();
        if (own_name == ".git") continue;
        pending.insert(child.is_symlink() ? pending.end() : pending.begin(), name / own_name);
      }
    } catch (const fs::filesystem_error& error) {
      if (name.empty()) throw Error("{}", error.code().message());
      diagnostics.push_back({name.generic_string(), fmt::format("left out: {}", error.code().message())});
    }
  }
  std::ranges::sort(files, {}, &ListedFile::name);
  return files;
}

}  // namespace tare
