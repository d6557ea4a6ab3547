// Edits one library as a linker would have made it without some references. It knows nothing of what they
// were for.
#pragma once

#include <span>

#include "analyzer/program/cut.h"
#include "analyzer/program/program.h"
#include "slimmer/relink/elf_editor.h"

namespace tare {

struct Relinked {
  ElfEditor file;
  uint64_t blanked_bytes = 0;
  uint64_t dropped_bytes = 0;
};

// The program has its objects. Throws Error with the reason if a cut cannot be made.
Relinked relink(const Program& program, std::span<const Cut> cuts, bool drops_pages);

}  // namespace tare
