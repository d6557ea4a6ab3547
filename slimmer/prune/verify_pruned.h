#pragma once

#include <vector>

#include "slimmer/prune/cached_output.h"

namespace tare {

// A library that pruning changed.
struct ChangedLibrary {
  const Library& original;  // one of the inventory's
  const Library& pruned;
  const std::vector<bool>& is_removed;  // for each of the original's registrations
  PruneOutcome& outcome;
};

struct PruneContext {
  const PruneRequest& request;
  const Inventory& inventory;  // which has kept its model files
  const Cache& cache;
  Workers& workers;
};

// Runs each library before and after, and adds a refusal for whatever failed or could not be run.
void verify_pruned(const PruneContext& context, const std::vector<ChangedLibrary>& libraries,
                   PrunedOutput& output);

}  // namespace tare
