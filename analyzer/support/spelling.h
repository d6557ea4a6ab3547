#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/support/text.h"

namespace tare {

// Lower case, with letters and digits only: "Conv 2D" and "CONV_2D" fold alike.
std::string folded(std::string_view text);

// The candidate that `word` is most likely a slip for; empty if none is close.
std::string closest_spelling(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace tare
