#pragma once

#include <vector>

#include "slimmer/prune/mentions.h"

namespace tare {

// What the loader, the unwinder or another library may use, though no code here mentions it. They have no
// site.
std::vector<Mention> find_roots(const Program& program);

}  // namespace tare
