#pragma once

#include <map>
#include <span>
#include <vector>

#include "advisor/why/why.h"
#include "analyzer/elf/places.h"
#include "analyzer/program/program.h"

namespace tare {

// Between the atoms of a program and what people call them.
class AtomNames {
 public:
  AtomNames(const Program& program, const std::vector<Place>& places) : program_(program), places_(places) {}

  // The symbol that the atom is part of, or else the best that its content says.
  Item item_of(uint32_t atom) const;

  // The atom that stands for all those of one symbol, and for their records.
  uint32_t head_of(uint32_t atom) const;

  // Stubs and slots only pass a reference on.
  bool is_plumbing(uint32_t atom) const;

  const Place* place_of(uint32_t atom) const;
  std::vector<uint32_t> atoms_of(const Place& place) const;

  // Sums `bytes` by symbol, and lists the largest first.
  Items largest(const std::map<uint32_t, uint64_t>& bytes, unsigned most_rows) const;
  Items largest(std::span<const uint32_t> atoms, unsigned most_rows) const;

 private:
  std::string describe_data(uint32_t atom) const;

  const Program& program_;
  const std::vector<Place>& places_;
};

}  // namespace tare
