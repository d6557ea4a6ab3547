// The passes of relink(), in their order, and what they share. Dead code and data are overwritten where they
// lie. Tables that the loader or the unwinder searches are closed up instead, since they hold no gaps.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "analyzer/cpu/target.h"
#include "analyzer/program/mark.h"
#include "slimmer/relink/elf_editor.h"

namespace tare {

struct Link {
  const Program& program;
  const Image& image;
  std::span<const Cut> cuts;
  const Liveness liveness;
  ElfEditor file;

  std::map<uint64_t, uint64_t> new_targets;  // by slot
  std::vector<Extent> dead_code;             // each longest run, in file order
  Extent spare;                              // what the relocation table no longer fills
  uint64_t blanked_bytes = 0;

  template <typename Kind>
  std::vector<Kind> cuts_of() const {
    std::vector<Kind> found;
    for (const Cut& cut : cuts) {
      if (const auto* each = std::get_if<Kind>(&cut)) found.push_back(*each);
    }
    return found;
  }

  void zero(std::span<uint8_t> bytes) {
    std::ranges::fill(bytes, 0);
    blanked_bytes += bytes.size();
  }
  void shorten(Extent table, uint64_t new_size) {
    file.shorten(table, new_size);
    blanked_bytes += table.size - new_size;
  }
};

// Code becomes traps, and strings zeros.
void blank_dead_objects(Link& link);

void skip_calls(Link& link);
void overwrite_code(Link& link);
void redirect_cases(Link& link);
void redirect_slots(Link& link);
void drop_initialisers(Link& link);
void drop_exports(Link& link);

// Gives them their new targets, and drops those of dead slots.
void rewrite_relocations(Link& link);

void blank_exception_tables(Link& link);
void rewrite_unwind_tables(Link& link);

// Takes long runs of dead code out of the file, and gives how many bytes that was. No address changes.
uint64_t drop_dead_pages(Link& link);

}  // namespace tare
