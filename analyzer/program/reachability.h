#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analyzer/program/program.h"

namespace tare {

// A growing set of atoms that is closed under references and dependents.
class Reachable {
 public:
  // The `cut` references are never followed.
  explicit Reachable(const Program& program, std::vector<Edge> cut = {});

  // No reference to this atom is followed either.
  void cut_references_to(uint32_t atom) { marks_[atom] |= unreferenced; }

  // Adds the atoms and all that they reach, and returns those that were not in the set before.
  std::vector<uint32_t> add(std::span<const uint32_t> atoms);

  // Undoes the add() that returned `added`.
  void remove(std::span<const uint32_t> added);

  bool contains(uint32_t atom) const { return (marks_[atom] & reached) != 0; }

 private:
  enum Mark : uint8_t { reached = 1, unreferenced = 2, has_cut = 4 };

  const Program* program_;
  std::vector<Edge> cut_;
  std::vector<uint8_t> marks_;  // per atom
};

// The atoms of the exported symbols: all, or those whose names are wanted.
std::vector<uint32_t> exported_atoms(const Program& program,
                                     const std::function<bool(std::string_view)>& is_wanted = {});

// The function that a PLT stub calls, if that is in this library; otherwise `atom` itself.
uint32_t behind_stub(const Program& program, uint32_t atom);

}  // namespace tare
