// A linked library, as its linker knew it: parts, and references between them with their sites and encodings.
// Savings, `why` and pruning are all questions about this one structure, which mark() answers.
//
// It is cut into parts twice. An atom ends wherever anything points, which is right for pricing. But code
// reaches the middle of a table from its start, so an atom that nothing refers to may be in use. An object is
// a whole function or variable whose bounds are known by its shape, and is what may really be removed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/cpu/reference.h"
#include "analyzer/elf/image.h"
#include "analyzer/program/address_index.h"
#include "analyzer/program/edge.h"
#include "analyzer/support/workers.h"

namespace tare {

struct Target;

// A function, a variable, a string, a relocation.
struct Atom {
  uint64_t start = 0;  // from the start of its section
  uint64_t size = 0;
  uint32_t section : 31 = 0;
  bool is_function : 1 = false;  // code that begins where a symbol, an unwind record or a reference says
  uint32_t owner = no_atom;      // for a record, the function or variable that it describes
};

// Addresses that stay or go as one.
struct Object {
  enum class Kind : uint8_t {
    code,
    text,       // one C string, or ICU's data
    constants,  // never removed, but a table of distances in it keeps other objects only while it is in use
    structure,  // a vtable, a type's description, a GOT slot, or what a runtime's reader knows the bounds of
    unknown,    // relocated data between two structures
    other,      // all the rest, such as zeroed variables and the loader's tables
  };

  uint64_t start;
  uint64_t end;
  Kind kind;
  bool is_bounded = true;  // false: code with no unwind record, or a structure that may be part of a table
  bool is_pinned = false;  // it may be used in some way that no reference shows
  bool is_orphan =
      false;  // a whole function or structure, or a stub of the PLT, that stays unless DropOrphans

  bool is_large_text() const { return kind == Kind::text && end - start >= 256 << 10; }
  bool is_blanked_when_dead() const { return kind == Kind::code || kind == Kind::text; }
};

// A reference from the loader, or through it from another library.
struct Root {
  enum class Kind : uint8_t { exported, initialiser, entry_point };

  Kind kind;
  uint64_t target;
  uint64_t site = 0;  // an export's index among the dynamic symbols; an initialiser's slot, if it has one
};

// It points into its Image, which must outlive it.
struct Program {
  const Image* image = nullptr;
  const Target* target = nullptr;
  std::vector<uint32_t> loaded_sections;  // sorted by address
  std::vector<AddressRange> functions;    // that symbols and unwind records bound; sorted, with no overlaps
  // Sorted by site, without the jumps within one of `functions`. A runtime with nothing to cut keeps none.
  std::vector<Reference> references;
  std::vector<Root> roots;

  std::vector<Atom> atoms;           // they cover every byte of the file once, in the order of the sections
  std::vector<uint32_t> first_atom;  // per section, and one more
  Adjacency uses;                    // the sure references, and each atom's own records
  // What a linker would keep though nothing refers to it, along with an atom or in any case: see guesses.cpp.
  Adjacency guessed_uses;
  std::vector<uint32_t> guessed_roots;

  // For each loaded section, the atom at the start of each of its blocks: it shortens the search in atom_at.
  static constexpr uint64_t block_size = 256;
  std::vector<std::vector<uint32_t>> atom_by_block;

  // These are empty until find_objects(), which also adds the possible references.
  std::vector<Object> objects;  // they cover every address once, in order
  AddressIndex object_index;
  Adjacency object_uses;  // the sure and the possible references

  const Section& section_of(uint32_t atom) const { return image->sections[atoms[atom].section]; }
  uint64_t address_of(uint32_t atom) const { return section_of(atom).address + atoms[atom].start; }
  AddressRange range_of(uint32_t atom) const {
    return {address_of(atom), address_of(atom) + atoms[atom].size};
  }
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

  uint32_t object_at(uint64_t address) const { return object_index.find(address); }
  bool is_code_at(uint64_t address) const;
  std::span<const Reference> references_from(AddressRange sites) const;
};

// Whether references in this CPU's code can be found. Without them a program has atoms, but few edges.
bool can_scan(Cpu cpu);

Program read_program(const Image& image, Workers& workers);

// Makes the program fit for Goal::rewrite. Its CPU can be scanned. `structures` are variables whose bounds
// the caller knows, in order.
void find_objects(Program& program, std::span<const AddressRange> structures, Workers& workers);

// Why its file cannot be edited soundly; nothing if it can.
std::optional<std::string> rewrite_obstacle(const Program& program);

// The atoms of the exported symbols: all, or those whose names are wanted.
std::vector<uint32_t> exported_atoms(const Program& program,
                                     const std::function<bool(std::string_view)>& is_wanted = {});

// The function that a PLT stub calls, if that is in this library; otherwise `atom` itself.
uint32_t behind_stub(const Program& program, uint32_t atom);

}  // namespace tare
