#pragma once

#include <string>

#include "analyzer/support/bytes.h"

namespace tare {

constexpr size_t digest_length = 64;

// The BLAKE3 hash, in hexadecimal.
std::string digest_of(Bytes bytes);

}  // namespace tare
