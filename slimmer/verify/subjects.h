// What `verify` compares: which library stands against which, on which models.
#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

bool exports(const Library& library, const std::string& name);

// The runtime that the library offers through its runner's API, or else contains; null if none.
const Runtime* runtime_of(const Library& library);

// Whether it exports the API that its runtime's runner calls.
bool is_drivable(const Library& library);

struct LibraryPair {
  const Library* original;
  const Library* slim;
};

// Two lone runtimes make a pair; in packages, those of the same ABI and runtime do. An original without a
// counterpart, or one left unchanged among others that were not, gets a line in `warnings` instead. Throws
// Error if a slim runtime has no original, or if either side has no runtime.
std::vector<LibraryPair> pair_libraries(const Inventory& original, const Inventory& slim,
                                        std::vector<std::string>& warnings);

// The model that replaces `model` in the slim package or build folder, if there is one.
const Model* find_replacement(const Model& model, const Inventory& slim);

}  // namespace tare
