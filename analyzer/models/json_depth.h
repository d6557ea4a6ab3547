#pragma once

#include <string_view>

#include "analyzer/support/limits.h"

namespace tare {

// Throws LimitError if the text's arrays and objects nest too deep. It comes before parsing, which would
// spend some fifty bytes on each bracket.
void check_json_depth(std::string_view text, const Limits& limits);

}  // namespace tare
