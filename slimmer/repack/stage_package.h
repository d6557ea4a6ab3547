#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "analyzer/package/zip.h"
#include "slimmer/repack/repack.h"

namespace tare {

// Throws Error, naming the file, unless every entry can be copied into a package that Android reads.
ZipArchive open_package(const std::string& path);

// New content, by the name of its entry.
using Replacements = std::map<std::string, Blob>;

struct StagedPackage {
  std::filesystem::path file;  // of no use if `result` has a failure
  RepackResult result;
};

// Writes the package anew into `folder`, and signs it if there is a key. Whether the new content works is for
// the caller to check.
StagedPackage stage_package(const ZipArchive& archive, const Replacements& replacements,
                            const std::optional<SigningKey>& key, const std::filesystem::path& folder);

}  // namespace tare
