#include "analyzer/output/folder_record.h"

#include <fmt/core.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {

FolderRecord survey_folder(const std::filesystem::path& folder) {
  FolderRecord record;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_directory() && !entry.is_symlink()) continue;
    std::string& hash = record[printable(entry.path().lexically_relative(folder).generic_string())];
    if (entry.is_symlink() || !entry.is_regular_file()) {
      hash = "link";
    } else {
      const Blob file = map_file(entry);
      hash = fmt::format("{:016x}", llvm::xxh3_64bits({file.bytes.data(), file.bytes.size()}));
    }
  }
  record.erase(std::string(folder_record_name));
  return record;
}

std::string record_text(const FolderRecord& record) {
  std::string text;
  for (const auto& [name, hash] : record) text += fmt::format("{}\t{}\n", name, hash);
  return text;
}

FolderRecord parse_record(std::string_view text) {
  FolderRecord record;
  for (const std::string_view line : split(text, '\n')) {
    const size_t end = std::min(line.find_first_of("\t\r"), line.size());
    record.emplace(line.substr(0, end), trim(line.substr(end)));
  }
  return record;
}

}  // namespace tare
