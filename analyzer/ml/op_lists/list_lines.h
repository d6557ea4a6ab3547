#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tare {

// A line of an --ops file, or one name on it.
struct ListLine {
  size_t number;
  std::string text;
};

// Those that say something, without log prefixes and comments.
std::vector<ListLine> list_lines(std::string_view text);

// The names on those lines, which any of `separators` part.
std::vector<ListLine> list_names(std::string_view text, std::string_view separators);

}  // namespace tare
