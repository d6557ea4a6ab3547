#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyzer/elf/image.h"
#include "analyzer/program/edge.h"
#include "analyzer/support/workers.h"

namespace tare {

// The smallest part of a library that can stay or go: a function, a variable, a string, a relocation.
struct Atom {
  uint64_t start = 0;  // from the start of its section
  uint64_t size = 0;
  uint32_t section : 31 = 0;
  bool is_function : 1 = false;  // code that begins where a symbol, an unwind record or a reference says
  uint32_t owner = no_atom;      // for a record, the function or variable that it describes
};

// For each atom, a sorted list of atoms.
struct Adjacency {
  std::vector<uint32_t> starts;  // one more than there are atoms
  std::vector<uint32_t> atoms;

  std::span<const uint32_t> operator[](uint32_t atom) const {
    return std::span(atoms).subspan(starts[atom], starts[atom + 1] - starts[atom]);
  }
};

Adjacency make_adjacency(size_t atom_count, std::span<const Edge> edges);
Adjacency reversed(const Adjacency& adjacency);

// A library as atoms that cover every byte once, and the references between them. It points into its Image,
// which must outlive it.
struct Program {
  const Image* image = nullptr;
  std::vector<Atom> atoms;                // in the order of the sections
  std::vector<uint32_t> first_atom;       // per section, and one more
  std::vector<uint32_t> loaded_sections;  // sorted by address

  // For each loaded section, the atom at the start of each of its blocks: it shortens the search in atom_at.
  static constexpr uint64_t block_size = 256;
  std::vector<std::vector<uint32_t>> atom_by_block;

  Adjacency uses;  // what the code and the relocations say, and each atom's own records
  // What a linker would keep along with an atom though nothing refers to it: see dependents.cpp.
  Adjacency dependents;
  std::vector<uint32_t> roots;  // what stays in any case, apart from the exports

  const Section& section_of(uint32_t atom) const { return image->sections[atoms[atom].section]; }
  uint64_t address_of(uint32_t atom) const { return section_of(atom).address + atoms[atom].start; }
  uint64_t file_size_of(uint32_t atom) const {
    return section_of(atom).file_size == 0 ? 0 : atoms[atom].size;
  }
  Bytes bytes_of(uint32_t atom) const;
  uint64_t entry_of(uint32_t function) const;  // as a pointer to it would be
  bool is_code(uint32_t atom) const { return section_of(atom).holds_code(); }

  // Each gives no_atom if there is none.
  uint32_t section_at(uint64_t address) const;
  uint32_t atom_at(uint64_t address) const;
  uint32_t function_at(uint64_t pointer) const;  // one that starts there

  bool is_code_at(uint64_t address) const;
};

// Whether references in this CPU's code can be found. Without them a graph has atoms, but few edges.
bool can_scan(Cpu cpu);

Program read_program(const Image& image, Workers& workers);

}  // namespace tare
