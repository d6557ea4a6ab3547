#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "advisor/why/atom_names.h"

namespace tare {

// The ways from a library's roots to its atoms. Only references found in the file count.
class Paths {
 public:
  Paths(const Program& program, const AtomNames& names);

  // What is used from outside, and how: "export", "initialiser" or "entry point".
  const std::map<uint32_t, std::string_view>& roots() const { return roots_; }

  // From a root to one of the targets, through as few functions and variables as can be; empty if there is
  // none.
  std::vector<uint32_t> shortest_chain(std::span<const uint32_t> targets) const;

  // A flag for each atom that leads to a target, or is one, without taking a reference of `cut`, which is
  // sorted.
  std::vector<bool> ancestors(std::span<const uint32_t> targets, std::span<const Edge> cut = {}) const;

  // What refers to the targets, apart from each other, looking through stubs and slots.
  std::vector<uint32_t> referrers(std::span<const uint32_t> targets) const;

  struct Split {
    std::vector<uint32_t> retained;  // only the targets lead to these
    std::vector<uint32_t> shared;    // the targets lead to these, and so does something else
  };
  Split split_reach(std::span<const uint32_t> targets) const;

 private:
  const Program& program_;
  const AtomNames& names_;
  Adjacency users_;
  std::map<uint32_t, std::string_view> roots_;
};

}  // namespace tare
