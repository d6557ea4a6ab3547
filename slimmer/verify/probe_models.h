// No runtime's C API lists its kernels, but each says whether it can load a model. So a registry is read by
// offering the smallest model of each op.
#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

struct ProbeModel {
  size_t registration = 0;  // index into Runtime::registrations
  std::string content;
};

// At most one for each op; none if the library cannot be given any. The library may refuse one for another
// reason than its op, such as a missing attribute, so an answer means something only beside the original's.
std::vector<ProbeModel> probe_models(const Library& library);

}  // namespace tare
