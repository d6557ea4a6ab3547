#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tare {

// A piece of evidence that a function belongs to a component.
struct Vote {
  uint32_t atom = 0;
  uint32_t component = 0;
  uint64_t address = 0;
  double weight = 0;
};

struct Stretch {
  uint32_t component = 0;
  uint32_t first_atom = 0;
  uint32_t last_atom = 0;
};

// The stretches of code that best explain the votes, which are sorted by atom. Each begins and ends with a
// vote for its component; they do not overlap, and come in order.
std::vector<Stretch> find_stretches(std::span<const Vote> votes, size_t component_count);

}  // namespace tare
