#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advisor/size/labelling.h"

namespace tare {

// What a name stands for in one library. At most one of the first four is set.
struct Subject {
  std::optional<OpId> op;
  std::vector<const Place*> places;  // several for overloads, instantiations and a function's parts
  std::optional<uint64_t> address;
  uint32_t import = 0;  // an index into Image::dynamic_symbols

  std::string name;
  bool is_exact = true;                 // false if it only contains the name
  std::vector<std::string> candidates;  // if nothing is set: the names that contain it, or are spelt like it

  bool is_found() const { return op || !places.empty() || address || import != 0; }
};

// Tries an address, an op, a symbol in each of its spellings, an import, an op in another letter case, and
// last a part of one symbol's name.
Subject find_subject(LibraryView& view, std::string_view name);

}  // namespace tare
