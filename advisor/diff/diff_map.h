#pragma once

#include "advisor/diff/diff.h"
#include "advisor/size/size_map.h"

namespace tare {

// Gives the files in a diff's map their downloads, before and after, and opens DEX files into packages. A map
// by anything but entries stays as it is.
void add_file_changes(MapRow& map, const Diff& diff);

}  // namespace tare
