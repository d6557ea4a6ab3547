#pragma once

#include <optional>
#include <string_view>

#include "analyzer/ml/instance.h"

namespace tare {

// The op whose Register_ function this is, if any.
std::optional<OpId> op_of_register_function(const Instance& runtime, std::string_view symbol);

}  // namespace tare
