#pragma once

#include <set>
#include <vector>

#include "advisor/savings/prune_plan.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/inventory.h"
#include "analyzer/support/workers.h"

namespace tare {

struct PrunedLibrary {
  Blob file;  // the original itself, if nothing was removed
  PruneNote note;
  std::vector<bool> is_removed;  // per registration
  uint64_t dropped_bytes = 0;
};

// Each throws Error with the reason why the library cannot be pruned.

PrunedLibrary prune_kernels(const Library& library, const PrunePlan& plan, bool drops_pages);

// Reads the result's machine code afresh: it must register the kernels that were to stay, and no others.
Library check_pruned(const Library& original, const PrunedLibrary& pruned, Workers& workers);

}  // namespace tare
