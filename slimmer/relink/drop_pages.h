#pragma once

#include "slimmer/relink/blank.h"

namespace tare {

// Takes long runs of dead code out of the file, and gives how many bytes that was. No address changes.
uint64_t drop_dead_pages(const Blanked& blanked, ElfEditor& file);

}  // namespace tare
