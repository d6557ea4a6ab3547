// The hidden file by which tare knows a folder that it wrote, and what has become of it since.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace tare {

constexpr std::string_view folder_record_name = ".tare-files";

// A hash of each file's content, by its path in the folder.
using FolderRecord = std::map<std::string, std::string>;

// Of the files that are there now.
FolderRecord survey_folder(const std::filesystem::path& folder);

std::string record_text(const FolderRecord& record);

// Version 0.1.0 recorded names alone: their hashes are empty.
FolderRecord parse_record(std::string_view text);

}  // namespace tare
