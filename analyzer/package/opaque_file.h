#pragma once

#include <cstdint>
#include <string_view>

#include "analyzer/support/bytes.h"

namespace tare {

// Below this, only its name makes a file suspect.
constexpr uint64_t smallest_hidden_model = 16'000;

// Whether a file in which no model was found could still be one, encrypted, packed or encoded. Its content
// decides: apps do name models *.png or *.mp3.
bool is_opaque(std::string_view path, Bytes content);

}  // namespace tare
