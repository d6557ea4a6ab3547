#pragma once

#include <compare>
#include <cstdint>

namespace tare {

constexpr uint32_t no_atom = UINT32_MAX;

// A reference between two atoms of a library's graph.
struct Edge {
  uint32_t from;
  uint32_t to;

  auto operator<=>(const Edge&) const = default;
};

}  // namespace tare
