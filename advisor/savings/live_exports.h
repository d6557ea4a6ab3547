#pragma once

#include <vector>

#include "analyzer/inventory.h"
#include "analyzer/program/cut.h"

namespace tare {

// The atoms of the exports that a slim build of `library` must keep. That is all of them, unless the input is
// a whole app: then a C++ export goes if none of the app's other libraries imports it. A C name always stays,
// since Java, Dart and dlsym find those with no import to show for it.
std::vector<uint32_t> live_exports(const Inventory& inventory, const Library& library);

// The cuts that take the others out of the file as it is. A name that a neighbour also defines stays, since
// the loader may bind that library to this one's.
std::vector<Cut> drop_unused_exports(const Inventory& inventory, const Library& library);

}  // namespace tare
