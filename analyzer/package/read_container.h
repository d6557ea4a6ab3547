#pragma once

#include <filesystem>

#include "analyzer/package/read_file.h"
#include "analyzer/package/zip.h"

namespace tare {

// Each reads every file in a container. They throw Error only for the container itself: whatever is wrong
// with one of its files becomes a diagnostic.
FileFacts read_archive(const ReadContext& context, const PendingFile& self, const ZipArchive& archive);
FileFacts read_objects(const ReadContext& context, const PendingFile& self, const Blob& file);  // of a .a
FileFacts read_directory(const ReadContext& context, const std::filesystem::path& root, Input& input);

// What the files in a tar, a 7z or a compressed file are and hold.
Inventory read_packed_file(const ReadContext& context, const PendingFile& self, const Blob& file);

}  // namespace tare
