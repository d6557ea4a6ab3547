#include <algorithm>

#include "analyzer/support/sorted_set.h"
#include "slimmer/prune/piece_graph.h"

namespace tare {

std::vector<bool> find_live_pieces(const PieceGraph& graph, const Unregistration& edits) {
  std::vector<bool> is_edited(graph.pieces.size());
  const auto mark = [&](uint64_t address) {
    const uint32_t piece = graph.piece_at(address);
    if (piece != no_atom) is_edited[piece] = true;
    return piece;
  };
  for (const auto& [address, bytes] : edits.patches) mark(address);
  for (const auto& [slot, target] : edits.redirects) mark(slot);
  std::vector<Edge> unused;
  unused.reserve(edits.unused_addresses.size());
  for (const auto& [function, target] : edits.unused_addresses)
    unused.push_back({mark(function), graph.piece_at(target)});
  unused = sorted_set(std::move(unused));
  const auto is_cut = [&](const PieceGraph::Link& link) {
    const auto after = edits.patches.upper_bound(link.site);
    const bool is_patched = after != edits.patches.begin() &&
                            link.site - std::prev(after)->first < std::prev(after)->second.size();
    return is_patched || edits.redirects.contains(link.site) ||
           std::ranges::binary_search(unused, Edge{link.from, link.to});
  };

  std::vector<bool> is_live(graph.pieces.size());
  std::vector<uint32_t> waiting;
  const auto reach = [&](uint32_t piece) {
    if (piece == no_atom || is_live[piece]) return;
    is_live[piece] = true;
    waiting.push_back(piece);
  };
  std::ranges::for_each(graph.roots, reach);
  for (const uint64_t address : edits.needed) reach(graph.piece_at(address));
  while (!waiting.empty()) {
    const uint32_t piece = waiting.back();
    waiting.pop_back();
    for (uint32_t link = graph.first_link[piece]; link < graph.first_link[piece + 1]; ++link) {
      if (!is_edited[piece] || !is_cut(graph.links[link])) reach(graph.links[link].to);
    }
  }
  return is_live;
}

}  // namespace tare
