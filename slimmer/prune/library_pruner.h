#pragma once

#include <set>
#include <vector>

#include "advisor/savings/prune_plan.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/inventory.h"
#include "analyzer/support/workers.h"
#include "slimmer/relink/relink.h"

namespace tare {

struct PrunedLibrary {
  Blob file;  // the original itself, if nothing was removed
  PruneNote note;
  std::vector<bool> is_removed;          // per registration
  std::shared_ptr<const CodeMove> move;  // null if the code kept its addresses
  std::set<OpId> needed_ops;
  std::string obstacle;  // why it is not laid out as was asked
};

// Each throws Error with the reason why the library cannot be pruned.

PrunedLibrary prune_kernels(const Library& library, const PrunePlan& plan, const RelinkOptions& options);

// For a library with no runtime: nothing is cut, and its code and data keep their addresses. The result is
// the original itself if it would be no better.
PrunedLibrary strip_and_pack(const Library& library, int min_sdk, Workers& workers);

// Reads the result's machine code afresh: it must register the kernels that were to stay, and no others, and
// whatever moved must refer to what it did before.
Library check_pruned(const Library& original, const PrunedLibrary& pruned, Workers& workers);

}  // namespace tare
