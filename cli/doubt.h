#pragma once

#include <vector>

#include "advisor/needs/signs.h"

namespace tare {

// Lists the signs on stderr, and then the command that was typed with the flags that settle them.
void explain_doubt(const std::vector<Sign>& signs);

}  // namespace tare
