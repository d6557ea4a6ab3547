// Edits one library as a linker would have made it without some references. It knows nothing of what they
// were for.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "analyzer/elf/address_map.h"
#include "analyzer/program/cut.h"
#include "analyzer/program/movable_code.h"
#include "slimmer/relink/elf_editor.h"

namespace tare {

struct RelinkOptions {
  enum class Layout {
    keep,    // every byte stays where it is
    tables,  // the loader's tables are packed and the symbols stripped; code and data keep their addresses
    code,    // the live code moves together too, if that is safe
  };

  Layout layout = Layout::code;
  int min_sdk = 0;  // of the oldest Android that must load it; 0 leaves the relocations in their format
  bool binds_lazily = true;  // its loader may, and then finds a stub's relocation by its place in the table
  std::function<void(std::span<CodeBlock>)> reorder;  // the code keeps about its order without it
};

// Where the code went, and what the result must therefore say.
struct CodeMove {
  MovableCode code;
  AddressMap map;
  uint64_t trap = 0;                 // stands for the address of any dead code
  bool has_end = false;              // nothing starts where the code ends, so that address is the code's own
  std::vector<Reference> from_data;  // with the old addresses: pointers, and cases of jump tables

  // For any address of code or data.
  uint64_t operator()(uint64_t address) const {
    if (has_end && address == code.range.end) return map.find(address - 1).value_or(trap - 1) + 1;
    return code.range.holds(address) ? map.find(address).value_or(trap) : address;
  }
};

struct Relinked {
  ElfEditor file;
  uint64_t blanked_bytes = 0;
  std::shared_ptr<const CodeMove> move;  // null if the code kept its addresses
  std::string obstacle;                  // why the layout is not the one that was asked for
};

// The program has its objects. Throws Error with the reason if a cut cannot be made.
Relinked relink(const Program& program, std::span<const Cut> cuts, const RelinkOptions& options);

// `after` is the result, read like any other library, with its objects. Throws Error unless its references
// are the live ones of `before`, at their new addresses.
void check_move(const Program& before, const CodeMove& move, const Program& after);

}  // namespace tare
