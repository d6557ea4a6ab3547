#pragma once

#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// The atoms of the exports that a slim build of `library` must keep. That is all of them, unless the input is
// a whole app: then a C++ export goes if none of the app's other libraries imports it. A C name always stays,
// since Java, Dart and dlsym find those with no import to show for it.
std::vector<uint32_t> live_exports(const Inventory& inventory, const Library& library);

}  // namespace tare
