#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/support/bytes.h"

namespace tare {

// Entry::type of a file that is no archive or model: what its first bytes say, or else its extension in lower
// case, or "other". Native code is "elf", "static-library", "windows-binary" or "apple-binary".
std::string file_type(std::string_view name, Bytes content);

// What is often found in a large file's place.
constexpr std::string_view lfs_pointer = "git-lfs-pointer";
constexpr std::string_view web_page = "html";

// For an ELF file that needs a desktop's C library; file_type() cannot tell.
constexpr std::string_view linux_binary = "linux-binary";

// What a file is that is nothing tare reads, to follow "it is": "empty", "a Git LFS pointer ...".
std::optional<std::string> describe_stray_file(Bytes bytes);

}  // namespace tare
