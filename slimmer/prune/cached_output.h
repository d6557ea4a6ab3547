// A whole run of `prune`, kept for when nothing has changed.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "slimmer/prune/cache.h"
#include "slimmer/prune/prune.h"

namespace tare {

// By path.
using Fingerprints = std::map<std::string, std::string>;

bool are_unchanged(const Fingerprints& files);

struct PrunedOutput {
  PruneResult result;
  Blob unsigned_file;
  Fingerprints other_files;  // that the runs read, and the request does not name
  bool is_cacheable = true;  // false if one of those could not be hashed
};

// Off, unless the request has a folder for it and verifies.
Cache open_cache(const PruneRequest& request);

class CachedOutput {
 public:
  // Notes the state of the request's files.
  CachedOutput(const Cache& cache, const PruneRequest& request);

  std::optional<PrunedOutput> find() const;
  // Stores nothing if one of the files has changed in the meantime.
  void store(const PrunedOutput& output) const;

 private:
  const Cache& cache_;
  const PruneRequest& request_;
  std::optional<std::string> question_;
};

}  // namespace tare
