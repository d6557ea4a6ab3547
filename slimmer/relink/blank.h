#pragma once

#include <vector>

#include "slimmer/prune/piece_graph.h"
#include "slimmer/relink/elf_editor.h"

namespace tare {

struct Blanked {
  uint64_t bytes = 0;
  std::vector<Extent> code;  // each longest run of dead code, in file order
  Extent spare;              // what the relocation table no longer fills
};

// Makes the edits, and overwrites the dead pieces and the records that describe them. Throws Error if an edit
// cannot be made.
Blanked blank(const Image& image, const PieceGraph& graph, const std::vector<bool>& is_live,
              const Unregistration& edits, ElfEditor& file);

}  // namespace tare
