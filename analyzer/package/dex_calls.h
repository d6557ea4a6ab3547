#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/support/bytes.h"

namespace tare {

// The ids of the methods that these Dalvik instructions invoke. It stops at one that is cut short.
std::vector<uint16_t> invoked_methods(Bytes instructions);

}  // namespace tare
