// An entry is one file, named by its key: the digest of the rest, the key again, and the answer.
#include "slimmer/prune/cache.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "analyzer/output/digest.h"
#include "analyzer/output/output.h"
#include "analyzer/package/directory.h"
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/mapped_file.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t most_cached_bytes = 1'000'000'000;
constexpr std::string_view entry_extension = ".tare-cache";

fs::path entry_path(const fs::path& folder, const std::string& key) {
  return folder / (key + std::string(entry_extension));
}

}  // namespace

fs::path default_prune_cache() {
  if (const auto own = environment_variable("TARE_PRUNE_CACHE")) return *own;
  return cache_folder().empty() ? fs::path() : cache_folder() / "prune";
}

std::string fingerprint_of(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (!fs::exists(status)) return "absent";
  if (fs::is_regular_file(status)) return digest_of(map_file(path).bytes);
  if (!fs::is_directory(status)) throw Error("{}: not a file or a folder", path.string());
  std::string listing;
  std::vector<Diagnostic> unreadable;
  for (const ListedFile& file : list_directory(path, unreadable))
    listing += file.name + '\0' + fingerprint_of(path / file.name);
  for (const Diagnostic& each : unreadable) listing += each.path + '\0' + each.message;
  return "folder " + digest_of(as_bytes(listing));
}

Cache::Cache(const fs::path& folder, const std::string& context) {
  if (folder.empty()) return;
  try {
    salt_ = digest_of(map_file(own_program()).bytes) + digest_of(as_bytes(context));
    folder_ = folder;
  } catch (const Error&) {
    return;  // a tare that cannot read itself cannot tell its entries from another's
  }
}

std::string Cache::key_of(std::string_view question) const {
  return digest_of(as_bytes(salt_ + std::string(question)));
}

std::optional<Blob> Cache::find(std::string_view question) const {
  const std::string key = key_of(question);
  const fs::path path = entry_path(folder_, key);
  std::error_code ignored;
  if (!is_on() || !fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    const Blob entry = map_file(path);
    if (as_text(slice(entry.bytes, digest_length, digest_length)) != key ||
        as_text(entry.bytes.first(digest_length)) != digest_of(entry.bytes.subspan(digest_length)))
      return std::nullopt;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return entry.part(2 * digest_length, entry.bytes.size() - 2 * digest_length);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Cache::store(std::string_view question, std::string_view answer) const {
  if (!is_on() || answer.size() > most_cached_bytes / 2) return;
  const std::string key = key_of(question);
  std::string entry = std::string(digest_length, ' ') + key;
  entry += answer;
  entry.replace(0, digest_length, digest_of(as_bytes(entry).subspan(digest_length)));
  try {
    fs::create_directories(folder_);
    fs::remove(entry_path(folder_, key));  // a damaged one may look like a file that must not be replaced
    write_file(entry_path(folder_, key), entry);
    remove_oldest();
  } catch (const std::exception&) {
    return;
  }
}

// Another tare may be doing the same.
void Cache::remove_oldest() const {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    std::error_code gone;
    const uint64_t bytes = file.file_size(gone);
    if (!gone && file.path().extension() == entry_extension)
      entries.emplace_back(file.last_write_time(gone), bytes, file.path());
  }
  std::ranges::sort(entries, std::greater());
  constexpr uint64_t block_size = 4096;
  uint64_t total = 0;
  for (const auto& [last_used, bytes, path] : entries) {
    total += std::max(bytes, block_size);
    if (std::error_code gone; total > most_cached_bytes) fs::remove(path, gone);
  }
}

}  // namespace tare
