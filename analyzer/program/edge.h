#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace tare {

constexpr uint32_t no_atom = UINT32_MAX;

// All the references from one atom to another, or from one object to another.
struct Edge {
  uint32_t from;
  uint32_t to;

  auto operator<=>(const Edge&) const = default;
};

// For each atom or object, a sorted list of others.
struct Adjacency {
  std::vector<uint32_t> starts;  // one more than there are lists
  std::vector<uint32_t> targets;

  std::span<const uint32_t> operator[](uint32_t from) const {
    return std::span(targets).subspan(starts[from], starts[from + 1] - starts[from]);
  }
};

Adjacency make_adjacency(size_t count, std::span<const std::vector<Edge>> batches);
Adjacency reversed(const Adjacency& adjacency);

}  // namespace tare
