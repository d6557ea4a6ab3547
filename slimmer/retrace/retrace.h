// Turns the addresses in Android's stack traces back into those of the libraries before they were pruned.
#pragma once

#include <set>
#include <span>
#include <string>

#include "analyzer/elf/move_note.h"

namespace tare {

struct MovedLibrary {
  std::set<std::string, std::less<>> names;  // of its file, and its soname
  std::string build_id;
  MoveNote note;
};

struct Retraced {
  std::string text;
  size_t frames = 0;               // that were rewritten
  std::set<std::string> problems;  // with the frames of these libraries that were not
};

// A frame is known by its build id, or by its file's name if it gives none. All other text stays as it is.
Retraced retrace(std::string_view trace, std::span<const MovedLibrary> libraries);

}  // namespace tare
