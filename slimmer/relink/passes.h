// The passes of relink(), in their order, and what they share. The cuts are made, and dead code and data are
// overwritten, where they lie. Then the file is written anew; failing that, the tables that the loader or the
// unwinder searches are closed up in their places.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "analyzer/cpu/target.h"
#include "analyzer/program/mark.h"
#include "slimmer/relink/relink.h"

namespace tare {

struct Link {
  const Program& program;
  const Image& image;
  std::span<const Cut> cuts;
  const RelinkOptions& options;
  const Liveness liveness;
  ElfEditor file;

  std::map<uint64_t, uint64_t> new_targets;  // by slot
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

// Each replaces link.file, or throws Error with the reason and leaves it as it was.
std::shared_ptr<const CodeMove> write_with_moved_code(Link& link);
void write_with_packed_tables(Link& link);

// Gives them their new targets, and drops those of dead slots.
void rewrite_relocations(Link& link);

void blank_exception_tables(Link& link);
void rewrite_unwind_tables(Link& link);

}  // namespace tare
