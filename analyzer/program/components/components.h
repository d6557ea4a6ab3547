#pragma once

#include <string>
#include <vector>

#include "analyzer/program/program.h"

namespace tare {

// The projects and subsystems that a library was linked from, as far as the file gives them away.
struct Components {
  static constexpr uint32_t unknown = UINT32_MAX;
  static constexpr uint32_t shared = UINT32_MAX - 1;  // used by several, and lying in none

  std::vector<std::string> names;  // some may own nothing
  std::vector<uint32_t> of_atom;   // an index into names, or one of the two above
  // Per atom: a function whose own symbol, strings or class name its component, and not only its
  // surroundings.
  std::vector<bool> is_evident;
};

Components find_components(const Program& program);

}  // namespace tare
