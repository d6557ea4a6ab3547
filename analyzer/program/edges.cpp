#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "analyzer/program/passes.h"
#include "analyzer/support/per_thread.h"

namespace tare {
namespace {

// References come in the order of their sites, so the source is nearly always the last one's.
class EdgeCollector {
 public:
  EdgeCollector(const Parts& parts, std::vector<Edge>& edges) : parts_(parts), edges_(edges) {}

  void add(const Reference& reference) {
    if (!source_.holds(reference.site)) {
      from_ = parts_.at(reference.site);
      if (from_ == no_atom) return void(source_ = {});
      source_ = parts_.range_of(from_);
    }
    const uint64_t target = reference.target;
    if (reference.reach() > 1)
      return parts_.for_each_in(target, reference.reach(),
                                [&](uint32_t to) { edges_.push_back({from_, to}); });
    if (source_.holds(target)) return;
    // Most references go to the same few places, and again and again from one function.
    Recent& recent = recent_[(target ^ target >> 12) % recent_.size()];
    if (recent.address != target) recent = {target, parts_.at(target)};
    if (recent.part != no_atom && std::exchange(recent.last_user, from_) != from_)
      edges_.push_back({from_, recent.part});
  }

 private:
  struct Recent {
    uint64_t address = UINT64_MAX;
    uint32_t part = no_atom;
    uint32_t last_user = no_atom;
  };

  std::array<Recent, 1024> recent_;
  const Parts& parts_;
  std::vector<Edge>& edges_;
  uint32_t from_ = no_atom;
  AddressRange source_;
};

}  // namespace

std::vector<std::vector<Edge>> edges_between(const Parts& parts, std::span<const Reference> references,
                                             Workers& workers) {
  const std::vector<std::span<const Reference>> inputs = in_batches(references, 1 << 15);
  std::vector<std::vector<Edge>> batches(inputs.size());
  workers.for_each(batches.size(), [&](size_t batch) {
    // So that the copy that is kept has no spare room.
    auto& found = per_thread([] { return std::vector<Edge>(); });
    found.clear();
    EdgeCollector collector(parts, found);
    for (const Reference& reference : inputs[batch]) collector.add(reference);
    batches[batch] = found;
  });
  return batches;
}

Adjacency make_adjacency(size_t count, std::span<const std::vector<Edge>> batches) {
  std::vector<uint32_t> ends(count + 1);
  for (const auto& batch : batches) {
    for (const Edge& edge : batch) ++ends[edge.from + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Adjacency adjacency;
  auto& targets = adjacency.targets;
  targets.resize(ends.back());
  for (const auto& batch : batches) {
    for (const Edge& edge : batch) targets[ends[edge.from]++] = edge.to;
  }

  adjacency.starts.reserve(count + 1);
  auto kept_end = targets.begin();
  auto begin = targets.begin();
  for (size_t from = 0; from < count; ++from) {
    const auto end = targets.begin() + ends[from];
    if (end - begin > 1) std::sort(begin, end);
    adjacency.starts.push_back(kept_end - targets.begin());
    const auto unique_end = std::unique(begin, end);
    kept_end = kept_end == begin ? unique_end : std::copy(begin, unique_end, kept_end);
    begin = end;
  }
  targets.erase(kept_end, targets.end());
  adjacency.starts.push_back(targets.size());
  return adjacency;
}

Adjacency reversed(const Adjacency& adjacency) {
  Adjacency result{std::vector<uint32_t>(adjacency.starts.size()),
                   std::vector<uint32_t>(adjacency.targets.size())};
  for (const uint32_t to : adjacency.targets) ++result.starts[to];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  // Each list fills from its end, and so comes out sorted.
  for (uint32_t from = adjacency.starts.size() - 1; from-- > 0;) {
    for (const uint32_t to : adjacency[from]) result.targets[--result.starts[to]] = from;
  }
  return result;
}

}  // namespace tare
