// What a linker's --gc-sections does: all that the roots lead to stays, and the rest goes.
#pragma once

#include <span>
#include <vector>

#include "analyzer/program/cut.h"
#include "analyzer/program/program.h"

namespace tare {

enum class Goal {
  explain,          // over atoms, by sure references: what can be shown to a user
  predict_rebuild,  // over atoms, by sure and guessed references: the likeliest size
  rewrite,          // over objects, by sure and possible references: what is safe to remove
};

// A program's atoms or its objects, whichever a goal works with.
class Parts {
 public:
  Parts(const Program& program, Goal goal) : program_(&program), are_objects_(goal == Goal::rewrite) {}

  size_t count() const { return are_objects_ ? program_->objects.size() : program_->atoms.size(); }
  uint32_t at(uint64_t address) const {
    return are_objects_ ? program_->object_at(address) : program_->atom_at(address);
  }
  AddressRange range_of(uint32_t part) const {
    if (!are_objects_) return program_->range_of(part);
    return {program_->objects[part].start, program_->objects[part].end};
  }
  // Those that any of these bytes lie in; of atoms, only the first.
  template <typename Visit>
  void for_each_in(uint64_t address, uint64_t size, Visit visit) const {
    uint32_t part = at(address);
    if (part == no_atom) return;
    visit(part);
    if (size <= 1 || !are_objects_) return;
    for (++part; part < count() && range_of(part).start - address < size; ++part) visit(part);
  }

 private:
  const Program* program_;
  bool are_objects_;
};

// A growing set of parts that is closed under the references that are not cut.
class Liveness {
 public:
  // It starts empty, even of the roots.
  Liveness(const Program& program, std::span<const Cut> cuts, Goal goal);

  // Adds the parts and all that they lead to, and returns those that were not in the set before.
  std::vector<uint32_t> add(std::span<const uint32_t> parts);
  // What add() would return. The set stays as it is.
  std::vector<uint32_t> beyond(std::span<const uint32_t> parts);

  bool contains(uint32_t part) const { return (marks_[part] & live) != 0; }
  // Whether no part that these bytes lie in is in the set.
  bool is_dead(uint64_t address, uint64_t size = 1) const;

 private:
  enum Mark : uint8_t { live = 1, omitted = 2, has_cut = 4 };

  Parts parts_;
  const Adjacency* uses_;
  const Adjacency* guessed_uses_;  // null if they are not followed
  std::vector<Edge> cut_;          // sorted
  std::vector<uint8_t> marks_;     // per part
};

// What stays of the program once the cuts are made.
Liveness mark(const Program& program, std::span<const Cut> cuts, Goal goal);

// Cuts for every export that is not in one of these atoms.
std::vector<Cut> drop_exports_but(const Program& program, std::span<const uint32_t> atoms);

}  // namespace tare
