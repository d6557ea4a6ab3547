#pragma once

#include <string>

#include "advisor/recipe/draft.h"

namespace tare {

// The ops_to_register.h of TensorFlow's selective registration. Adds notes, and drops the lever "dtypes" if
// the kernels' classes are not all known.
std::string registration_header(Draft& draft);

}  // namespace tare
