#include "analyzer/ml/op_lists/plain_text.h"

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

std::string utf8_text(Bytes bytes) {
  const std::string_view raw = as_text(bytes);
  std::string text;
  if (!raw.starts_with(little_endian_mark) && !raw.starts_with(big_endian_mark)) {
    text = raw;
  } else if (const std::string aligned(raw);
             !llvm::convertUTF16ToUTF8String(llvm::ArrayRef<char>(aligned.data(), aligned.size()), text)) {
    throw Error("not a text file, though it starts with UTF-16's byte-order mark");
  }
  if (text.find('\0') != std::string::npos)
    throw Error("not a text file, or else UTF-32, or UTF-16 with no byte-order mark: save it as UTF-8");
  return text;
}

std::string plain_text(Bytes bytes) {
  std::string text = utf8_text(bytes);
  for (const auto& [from, to] : replacements) text = replaced(text, from, to);
  return text;
}

}  // namespace tare
