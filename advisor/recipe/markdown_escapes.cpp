#include "advisor/recipe/markdown_escapes.h"

#include <fmt/core.h>

#include <cctype>

#include "analyzer/support/text.h"

namespace tare {

std::string markdown_text(std::string_view raw) {
  const std::string whole = printable(raw);
  const std::string_view text = whole;
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view before = text.substr(0, i);
    const auto is_word = [&](size_t at) {
      return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    const bool is_markup = std::string_view("\\`*[]<>|~&$").find(text[i]) != std::string_view::npos ||
                           (text[i] == '_' && !(is_word(i - 1) && is_word(i + 1)));
    const bool makes_link = text.substr(i).starts_with("://") || (text[i] == '.' && before.ends_with("www"));
    if (is_markup || makes_link) result += '\\';
    result += text[i];
    // A backslash does not stop a mention or an issue's number. An empty comment does.
    if ((text[i] == '@' || text[i] == '#') && is_word(i + 1)) result += "<!---->";
  }
  return result;
}

std::string markdown_code(std::string_view raw, bool in_table) {
  const std::string text = printable(raw);
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  const std::string_view space = fence.size() > 1 ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence, space, join(split(text, '|'), in_table ? "\\|" : "|"));
}

std::string as_paragraph(std::string text) {
  text.erase(0, text.find_first_not_of(' '));
  const size_t mark = text.find_first_not_of("0123456789");
  if (mark == std::string::npos) return text;
  const bool is_mark = mark == 0 ? std::string_view("#+-=").find(text[0]) != std::string_view::npos
                                 : text.compare(mark, 2, ". ") == 0 || text.compare(mark, 2, ") ") == 0;
  return is_mark ? text.insert(mark, "\\") : text;
}

}  // namespace tare
