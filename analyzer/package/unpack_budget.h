#pragma once

#include <optional>
#include <vector>

#include "analyzer/package/zip.h"
#include "analyzer/support/limits.h"

namespace tare {

// How many bytes an input of this size may unpack to, at every depth together.
uint64_t unpack_budget(uint64_t input_bytes, const Limits& limits);

// For each entry, the part of `budget` left for what is nested in it; nothing if it must stay packed.
// The split depends only on the directory, so that threads cannot change what is refused.
std::vector<std::optional<uint64_t>> share_budget(const std::vector<ZipEntry>& entries, uint64_t budget);

}  // namespace tare
