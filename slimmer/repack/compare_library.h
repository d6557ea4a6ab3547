#pragma once

#include "slimmer/repack/compare_packages.h"

namespace tare {

// Adds what keeps the replacement of `old` from loading, or from serving its callers.
void compare_library(const Repacked& package, const Library& old, RepackFaults& faults);

}  // namespace tare
