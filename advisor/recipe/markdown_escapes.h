// A user's text in GitHub's Markdown. Whatever it holds, it cannot become a link, a tag, a mention or a
// cell's end. The reports and a recipe's README share this.
#pragma once

#include <string>
#include <string_view>

namespace tare {

std::string markdown_text(std::string_view raw);
std::string markdown_code(std::string_view raw, bool in_table);

// For Markdown that starts a line: what starts like a heading, a list or a rule would become one.
std::string as_paragraph(std::string text);

}  // namespace tare
