#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "analyzer/package/zip.h"

namespace tare {

inline constexpr uint64_t library_alignment = 16384;

// An entry of the source archive, to be written again.
struct ZipCopy {
  const ZipEntry* entry = nullptr;
  std::optional<Blob> new_content;  // stored or deflated, as the old content was
};

// What the offset of an entry's data must be a multiple of: Android maps stored entries in place.
uint64_t alignment_of(const ZipArchive& archive, const ZipEntry& entry);

// Writes the entries in order, aligned, with their names, times and attributes, and with their compressed
// bytes unless they have new content. Nothing else of the source is carried over but its comment. Throws
// Error.
void write_zip(const ZipArchive& source, const std::vector<ZipCopy>& copies,
               const std::filesystem::path& path);

}  // namespace tare
