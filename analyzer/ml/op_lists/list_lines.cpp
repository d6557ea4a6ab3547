#include "analyzer/ml/op_lists/list_lines.h"

#include <algorithm>

#include "analyzer/ml/op_lists/log_lines.h"
#include "analyzer/support/text.h"

namespace tare {

std::vector<ListLine> list_lines(std::string_view text) {
  std::vector<ListLine> lines;
  size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::string bare = without_log_prefix(line);
    const std::string_view content = trim(std::string_view(bare).substr(0, bare.find('#')));
    // A Markdown fence, and the line by which Excel names its separator.
    if (content.starts_with("```") || content.starts_with("sep=")) continue;
    if (!content.empty()) lines.push_back({number, std::string(content)});
  }
  return lines;
}

// Quotes and brackets come with a list pasted from code or saved by a spreadsheet.
std::vector<ListLine> list_names(std::string_view text, std::string_view separators) {
  std::vector<ListLine> names;
  for (ListLine& line : list_lines(text)) {
    std::erase_if(line.text,
                  [](char c) { return std::string_view("\"'[]{}`").find(c) != std::string_view::npos; });
    std::ranges::replace_if(
        line.text, [&](char c) { return separators.find(c) != std::string_view::npos; }, ',');
    for (const std::string_view name : split(line.text, ',')) {
      if (!trim(name).empty()) names.push_back({line.number, std::string(trim(name))});
    }
  }
  return names;
}

}  // namespace tare
