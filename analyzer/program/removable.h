#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "analyzer/elf/image.h"
#include "analyzer/program/cut.h"

namespace tare {

struct Program;

// Something that a library can do without, such as a kernel, and how it goes.
struct Removable {
  // In a rebuild.
  std::vector<Edge> edges;  // the references that a build without it would not have
  uint64_t site_bytes = 0;  // its share of the registering code or table

  // In the file as it is.
  std::vector<Cut> cuts;                 // it takes all of them; there are none if only a rebuild can drop it
  std::vector<Cut> follow_ups;           // of what serves no purpose once it is gone
  std::vector<uint64_t> needs;           // addresses that stay while it does, in order
  std::vector<AddressRange> structures;  // its variables, where their bounds are known

  void append_omitted_edges(std::vector<Cut>& to) const {
    for (const Edge& edge : edges) to.emplace_back(OmitEdge{edge});
  }
};

struct CutPlan {
  std::vector<bool> is_removed;  // per removable
  std::vector<Cut> cuts;

  bool removes_any() const { return std::ranges::count(is_removed, true) != 0; }
};

// A cut is made only if everything that lists it goes, so one that is not wanted may yet have to stay.
CutPlan plan_cuts(std::span<const Removable* const> removables, const std::vector<bool>& is_wanted);

// The cuts that put `code` in place of the function at `entry`, which has the Thumb bit. None if it is too
// short for that, or its bounds are unknown.
std::vector<Cut> replace_function(const Program& program, uint64_t entry, const std::string& code);

// The same, for code that returns `value` at once.
std::vector<Cut> return_constant(const Program& program, uint64_t entry, uint8_t value);

}  // namespace tare
