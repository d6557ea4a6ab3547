// What may be reached, by the cautious rules that pruning needs. It is built once for a library.
#pragma once

#include <span>
#include <vector>

#include "slimmer/prune/pieces.h"
#include "slimmer/prune/unregister.h"

namespace tare {

struct PieceGraph {
  // The instruction or pointer at `site` leads to a piece.
  struct Link {
    uint32_t from;
    uint32_t to;
    uint64_t site;

    auto operator<=>(const Link&) const = default;
  };

  std::vector<Piece> pieces;         // sorted, with no overlaps
  std::vector<Link> links;           // sorted
  std::vector<uint32_t> first_link;  // per piece, and one more
  // The exports and initialisers, whatever bytes outside the pieces point to, and every piece that none of
  // those reaches: the linker kept it for a reason that was not seen.
  std::vector<uint32_t> roots;

  uint32_t piece_at(uint64_t address) const;  // or no_atom
};

// `registrations` are as for cut_relocated_data.
PieceGraph build_piece_graph(const Program& graph, std::span<const uint64_t> registrations, Workers& workers);

// For each piece, whether it may still be reached once the edits are made.
std::vector<bool> find_live_pieces(const PieceGraph& graph, const Unregistration& edits);

}  // namespace tare
