#pragma once

#include <optional>
#include <set>
#include <vector>

#include "analyzer/elf/prune_note.h"
#include "slimmer/prune/piece_graph.h"

namespace tare {

struct PrunedLibrary {
  Blob file;  // the original itself, if no kernel was removed
  PruneNote note;
  std::vector<bool> is_removed;  // per registration
  std::set<OpId> stuck_ops;      // unused, but with a kernel that cannot be unregistered
  uint64_t dropped_bytes = 0;
};

// Reads a library once, to prune it for any number of op sets. Each function throws Error with the reason why
// the library cannot be pruned.
class LibraryPruner {
 public:
  // `library` has no prune_obstacle(), and outlives this.
  LibraryPruner(const Library& library, Workers& workers);

  // `kept` has a flag for each registration.
  PrunedLibrary prune(const std::vector<bool>& kept, bool drops_pages) const;

  // Reads the result's machine code afresh: it must register the kernels that were to stay, and no others.
  Library check(const PrunedLibrary& pruned, Workers& workers) const;

 private:
  const Library& library_;
  Registry registry_;
  PieceGraph pieces_;
};

}  // namespace tare
