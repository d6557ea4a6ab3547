#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "slimmer/verify/launch.h"
#include "slimmer/verify/verification.h"

namespace tare {

struct RegistryCheck {
  Verdict verdict = Verdict::not_run;  // or `identical`, or `failed`
  Obstacle obstacle = Obstacle::none;
  std::string message;    // unless it passed
  size_t probed_ops = 0;  // 0 if the library could only be loaded
};

// For when there are ops but no model. Both libraries are loaded in child processes and asked for each of the
// original's ops: the pruned one must answer alike for those that stay, and survive those that are removed.
// `is_removed` has a flag for each of the original's registrations.
RegistryCheck check_registry(const Library& original, const LibraryFile& original_file,
                             const LibraryFile& pruned_file, const std::vector<bool>& is_removed, Job job);

}  // namespace tare
