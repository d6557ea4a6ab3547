#pragma once

#include <set>
#include <vector>

#include "analyzer/elf/prune_note.h"
#include "analyzer/inventory.h"
#include "analyzer/support/workers.h"

namespace tare {

struct PrunedLibrary {
  Blob file;  // the original itself, if no kernel was removed
  PruneNote note;
  std::vector<bool> is_removed;  // per registration
  std::set<OpId> stuck_ops;      // unused, but with a kernel that cannot be unregistered
  uint64_t dropped_bytes = 0;
};

// Each throws Error with the reason why the library cannot be pruned.

// `library` has no prune_obstacle(), and `kept` a flag for each of its registrations.
PrunedLibrary prune_kernels(const Library& library, const std::vector<bool>& kept, bool drops_pages);

// Reads the result's machine code afresh: it must register the kernels that were to stay, and no others.
Library check_pruned(const Library& original, const PrunedLibrary& pruned, Workers& workers);

}  // namespace tare
