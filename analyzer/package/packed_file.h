// Compressed files, and archives other than ZIP: gzip, bzip2, xz, lzma, Zstandard, LZ4, tar and 7z.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/support/bytes.h"
#include "analyzer/support/limits.h"

namespace tare {

bool starts_like_packed_file(Bytes bytes);

// Calls `visit` with each file in it. A compressed file holds one, named as `name` without its last suffix.
// Throws LimitError once more than `budget` bytes or too many files come out, and Error for damage.
void unpack_each(std::string_view name, Bytes bytes, uint64_t budget, const Limits& limits,
                 const std::function<void(const std::string& name, const Blob& content)>& visit);

}  // namespace tare
