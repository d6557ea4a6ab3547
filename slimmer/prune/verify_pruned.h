#pragma once

#include <vector>

#include "slimmer/prune/prune.h"

namespace tare {

// A library that pruning changed.
struct ChangedLibrary {
  const Library& original;  // one of the inventory's
  const Library& pruned;
  const std::vector<bool>& is_removed;  // for each of the original's registrations
  PruneOutcome& outcome;
};

// Runs each library before and after, and adds a refusal for whatever failed or could not be run. The
// inventory has kept its model files.
void verify_pruned(const PruneRequest& request, const Inventory& inventory,
                   const std::vector<ChangedLibrary>& libraries, PruneResult& result);

}  // namespace tare
