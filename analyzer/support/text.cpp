#include "analyzer/support/text.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <span>

#include "analyzer/support/bytes.h"
#include "analyzer/support/host.h"

namespace tare {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string lower_case(std::string_view text) {
  return llvm::StringRef(text).lower();
}

bool is_plain_word(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

std::string join_some(const std::vector<std::string>& names, size_t most) {
  if (names.size() <= most) return join(names, ", ");
  return fmt::format("{} and {} more", join(std::span(names).first(most), ", "), names.size() - most);
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string with_commas(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string human_size(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr std::string_view prefixes = "KMGTPE";
  double value = static_cast<double>(bytes) / 1000;
  size_t prefix = 0;
  for (; value >= 999.5; ++prefix) value /= 1000;
  const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}B", value, decimals, prefixes[prefix]);
}

std::pair<int, int> release_series(std::string_view version) {
  std::pair series(0, 0);
  const char* start = version.data();
  const char* end = start + version.size();
  const char* dot = std::from_chars(start, end, series.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, series.second);
  return series;
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string escape_bidi_controls(std::string_view text) {
  const auto is_control = [](llvm::UTF32 code) {
    return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
  };
  std::string result;
  result.reserve(text.size());
  const Bytes bytes = as_bytes(text);
  for (const uint8_t *next = bytes.data(), *end = next + bytes.size(); next != end;) {
    const uint8_t* after = next;
    llvm::UTF32 code = 0;
    if (*next >= 0xc0) llvm::convertUTF8Sequence(&after, end, &code, llvm::strictConversion);
    if (is_control(code)) {
      result += fmt::format("\\u{:04x}", code);
      next = after;
    } else {
      result += static_cast<char>(*next++);
    }
  }
  return result;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Bytes rest = as_bytes(text);
    const bool is_c1_control = rest[0] == 0xc2 && rest.size() > 1 && rest[1] < 0xa0;
    const bool is_control = rest[0] < 0x20 || rest[0] == 0x7f || is_c1_control;
    const bool keep = !is_control && llvm::isLegalUTF8Sequence(rest.data(), rest.data() + rest.size());
    const size_t length = keep ? llvm::getNumBytesForUTF8(rest[0]) : 1;
    result += keep ? std::string(text.substr(0, length)) : fmt::format("\\x{:02x}", rest[0]);
    text.remove_prefix(length);
  }
  return escape_bidi_controls(result);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || std::string_view("_-+=./,:@%").find(c) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

std::string shell_path(std::string_view path) {
  const std::string word = fmt::format("{}{}", path.starts_with('-') ? "./" : "", path);
  // Double quotes are the only ones that cmd and PowerShell both take, and no file's name has one.
  if (host_system == HostSystem::windows) {
    const bool is_plain = shell_word(word) == word && word.find_first_of(",=@%") == std::string::npos;
    return is_plain ? word : '"' + word + '"';
  }
  if (printable(word) == word) return shell_word(word);
  std::string escaped;
  for (const uint8_t byte : as_bytes(word)) {
    const bool is_plain = byte >= ' ' && byte < 0x7f && byte != '\'' && byte != '\\';
    escaped += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return "$'" + escaped + "'";
}

}  // namespace tare
