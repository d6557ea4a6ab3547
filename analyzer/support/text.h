#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tare {

// Empty parts are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view trim(std::string_view text);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

// ASCII letters only.
std::string lower_case(std::string_view text);

// Whether it has nothing but ASCII letters, digits and underscores.
bool is_plain_word(std::string_view text);

// Nothing unless all of the text is a decimal number that fits.
template <typename Number>
std::optional<Number> whole_number(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

template <typename Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string result;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) result += separator;
    result += part;
    first = false;
  }
  return result;
}

// "a, b, c and 4 more".
std::string join_some(const std::vector<std::string>& names, size_t most);

// "1 op", "1,727 ops".
std::string count_of(uint64_t count, std::string_view noun);

// "1,237,289".
std::string with_commas(uint64_t number);

// "812 B", "1.24 MB": decimal units, as app stores use.
std::string human_size(uint64_t bytes);

// The first two numbers of "1.21.0"; zeros for what is not there.
std::pair<int, int> release_series(std::string_view version);

// What follows the last '/'.
std::string_view base_name(std::string_view path);

// The characters that reorder or break the text around them, unseen, become \uNNNN.
std::string escape_bidi_controls(std::string_view text);

// The same, as valid UTF-8 with no control characters: other bytes become \xNN. For a user's text on a
// terminal.
std::string printable(std::string_view text);

// One word for a POSIX shell, quoted only if it needs to be.
std::string shell_word(std::string_view text);

// A file's name in a suggested command: it is never taken for an option, and printable() leaves it alone.
std::string shell_path(std::string_view path);

}  // namespace tare
