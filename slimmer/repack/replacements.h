#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "analyzer/package/zip.h"

namespace tare {

// For each entry that has a replacement in `folder`, by name, that file. A file that replaces nothing, and an
// ABI that keeps its old library, add a warning. Throws Error if nothing is replaced at all.
std::map<std::string, std::filesystem::path> match_replacements(const ZipArchive& archive,
                                                                const std::filesystem::path& folder,
                                                                std::vector<std::string>& warnings);

}  // namespace tare
