// A limit on depth comes before parsing, which would spend some fifty bytes on each bracket.
#pragma once

#include <string_view>

#include "analyzer/support/limits.h"

namespace tare {

// How deep the text's arrays and objects nest, as far as it is JSON. The count stops once it is past `most`.
unsigned json_depth(std::string_view text, unsigned most);

// Throws LimitError if that is too deep for a model.
void check_json_depth(std::string_view text, const Limits& limits);

}  // namespace tare
