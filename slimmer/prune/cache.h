// What earlier runs of `prune` have proved, by a hash of all that it rests on. Whatever goes wrong here only
// costs time: nothing throws.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/support/bytes.h"

namespace tare {

// $TARE_PRUNE_CACHE, or else `prune` in tare's cache folder. Empty for no cache.
std::filesystem::path default_prune_cache();

// Changes with the content of the file, or of any file under the folder. Absence has a fingerprint too.
// Throws Error for what cannot be read twice, such as a pipe.
std::string fingerprint_of(const std::filesystem::path& path);

class Cache {
 public:
  // With an empty `folder` it is off. No entry is found by another build of tare, or in another `context`.
  Cache(const std::filesystem::path& folder, const std::string& context);

  bool is_on() const { return !folder_.empty(); }
  std::optional<Blob> find(std::string_view question) const;
  void store(std::string_view question, std::string_view answer) const;

 private:
  std::string key_of(std::string_view question) const;
  void remove_oldest() const;

  std::filesystem::path folder_;
  std::string salt_;
};

}  // namespace tare
