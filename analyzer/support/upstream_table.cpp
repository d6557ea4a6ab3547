#include "analyzer/support/upstream_table.h"

#include "analyzer/support/text.h"

namespace tare {

std::vector<std::vector<std::string_view>> table_rows(std::string_view text) {
  std::vector<std::vector<std::string_view>> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !line.starts_with('#')) rows.push_back(split(line, '\t'));
  }
  return rows;
}

std::vector<std::vector<std::string_view>> upstream_rows(std::string_view path) {
  return table_rows(upstream_table(path));
}

}  // namespace tare
