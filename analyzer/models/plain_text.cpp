#include "analyzer/models/plain_text.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <utility>

#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr std::string_view little_endian_mark = "\xff\xfe";
constexpr std::string_view big_endian_mark = "\xfe\xff";

constexpr std::pair<std::string_view, std::string_view> replacements[] = {
    {"\r\n", "\n"},  {"\r", "\n"},    {"\ufeff", ""},   {"\u200b", ""},   {"\x1a", ""},    {"\u00a0", " "},
    {"\u202f", " "}, {"\u3000", " "}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u2018", "'"}, {"\u2019", "'"},
};

std::string to_utf8(std::string_view raw) {
  std::string marked;
  if (!raw.starts_with(little_endian_mark) && !raw.starts_with(big_endian_mark)) {
    // With no mark, the first character tells: it is ASCII, so one of its two bytes is zero.
    if (raw.size() < 2 || (raw[0] == '\0') == (raw[1] == '\0')) return std::string(raw);
    marked = raw[0] == '\0' ? big_endian_mark : little_endian_mark;
  }
  marked += raw;
  std::string text;
  if (!llvm::convertUTF16ToUTF8String(llvm::ArrayRef<char>(marked.data(), marked.size()), text)) {
    throw Error("not a text file");
  }
  return text;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result.append(text);
  return result;
}

}  // namespace

std::string plain_text(Bytes bytes) {
  std::string text = to_utf8(as_text(bytes));
  if (text.find('\0') != std::string::npos) throw Error("not a text file");
  for (const auto& [from, to] : replacements) text = replaced(text, from, to);
  return text;
}

}  // namespace tare
