// Strings are stored as plain bytes in DEX, class files, native code and scripts alike, so one scan serves
// them all: find a model's extension, and see whether a string ends there.
#include "analyzer/ml/model_clues.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "analyzer/ml/model_names.h"
#include "analyzer/support/pattern.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// A shrinker may rename an SDK's classes, but not the host that it asks or the names that it reflects on.
constexpr std::pair<std::string_view, std::string_view> download_sdk_marks[] = {
    {"com/google/firebase/ml/modeldownloader", "Firebase ML"},
    {"com/google/firebase/ml/custom", "Firebase ML"},
    {"com/google/firebase/ml/common/modeldownload", "Firebase ML"},
    {"firebaseml.googleapis.com", "Firebase ML"},
    {"com/google/android/play/core/aipacks", "Play's AI packs"},
    {"com.google.android.play.core.aipacks", "Play's AI packs"},
};

constexpr size_t longest_name = 300;
constexpr size_t longest_extension = 8;
constexpr size_t most_names = 1000;

bool is_letter_or_digit(char c) {
  return std::isalnum(static_cast<uint8_t>(c)) != 0;
}

bool is_in_path(char c) {
  return is_letter_or_digit(c) || std::string_view("_-./:+~%@").find(c) != std::string_view::npos;
}

// In a script, a line may just as well end with a member: `this.task`.
bool ends_string(char c, bool is_script) {
  if (c == '"' || c == '\'' || c == '`' || c == '?') return true;
  return !is_script && (c == '<' || std::isprint(static_cast<uint8_t>(c)) == 0);
}

// A Java package or an op's domain may end like a model's name.
bool is_dotted_identifier(std::string_view text) {
  return text.find('/') == std::string_view::npos &&
         is_one_of(text.substr(0, text.find('.')),
                   {"ai", "android", "androidx", "com", "debug", "dev", "io", "java", "net", "org"}) &&
         (std::ranges::count(text, '.') > 1 || text.starts_with("ai."));
}

// Some extensions are words too, as in "background.task".
bool looks_like_file(std::string_view text, const ModelName& name) {
  const std::string_view file = base_name(text);
  // Code puts such a name together, perhaps for a file that it writes.
  const bool is_partial = name.stem.empty() || file.starts_with('_') || file.starts_with('%');
  if (is_partial) return text.find("://") != std::string_view::npos;
  if (is_dotted_identifier(text)) return false;
  return !name.is_common_word || file != text || name.stem.find_first_of("_-") != std::string::npos ||
         name.stem.find("model") != std::string::npos;
}

// DEX and class files put a string's length before it, and that byte may read as a character.
std::string_view string_ending_at(std::string_view text, size_t end, bool has_lengths) {
  size_t start = end;
  while (start > 0 && end - start < longest_name && is_in_path(text[start - 1])) --start;
  const bool starts_with_length = has_lengths && static_cast<uint8_t>(text[start]) == end - start - 1;
  return text.substr(start, end - start).substr(starts_with_length ? 1 : 0);
}

std::set<std::string_view> find_names(std::string_view text, bool has_lengths, bool is_script) {
  std::set<std::string_view> names;
  for (size_t dot = text.find('.'); dot != std::string_view::npos && names.size() < most_names;
       dot = text.find('.', dot + 1)) {
    size_t end = dot + 1;
    while (end < text.size() && end - dot <= longest_extension && is_letter_or_digit(text[end])) ++end;
    if (!is_model_extension(text.substr(dot + 1, end - dot - 1))) continue;
    // A suffix such as ".enc" may follow.
    if (end < text.size() && text[end] == '.') {
      const size_t limit = std::min(text.size(), ++end + longest_extension + 1);
      while (end < limit && is_letter_or_digit(text[end])) ++end;
    }
    if (end < text.size() && !ends_string(text[end], is_script)) continue;
    const std::string_view whole = string_ending_at(text, end, has_lengths);
    const ModelName name = parse_model_name(whole);
    const bool is_member = is_script && end < text.size() && text[end] == '?' && base_name(whole) == whole;
    if (name.format != nullptr && !is_member && looks_like_file(whole, name)) names.insert(whole);
  }
  return names;
}

// Hermes stores its strings with nothing between them, so only an unmistakable extension tells.
std::set<std::string_view> find_name_endings(std::string_view text) {
  std::set<std::string_view> names;
  for (const std::string_view extension : unmistakable_model_extensions()) {
    const std::string ending = "." + std::string(extension);
    for (size_t at = text.find(ending); at != std::string_view::npos && names.size() < most_names;
         at = text.find(ending, at + 1)) {
      const std::string_view run = string_ending_at(text, at + ending.size(), false);
      if (!parse_model_name(run).stem.empty()) names.insert(base_name(run));
    }
  }
  return names;
}

}  // namespace

std::vector<ModelClue> find_model_clues(const std::string& path, std::string_view type, Bytes content) {
  const std::string_view text = as_text(content);
  const bool is_java = type == "dex" || type == "class";
  const bool is_script = is_one_of(type, {"js", "mjs", "bundle", "jsbundle", "html", "lua", "py", "json"});
  std::vector<ModelClue> clues;
  if (type == "hermes-bytecode") {
    for (const std::string_view name : find_name_endings(text))
      clues.push_back({ModelClue::Kind::name_ending, path, std::string(name)});
  } else if (is_java || is_script ||
             is_one_of(type, {"elf", "resource-table", "xml", "properties", "yaml", "yml", "toml", "ini"})) {
    for (const std::string_view name : find_names(text, is_java, is_script))
      clues.push_back({ModelClue::Kind::name, path, std::string(name)});
  }
  for (const auto& [mark, title] : download_sdk_marks) {
    const bool is_new = clues.empty() || clues.back().text != title;
    if (is_java && is_new && find_in(text, mark) != std::string_view::npos)
      clues.push_back({ModelClue::Kind::download_sdk, path, std::string(title)});
  }
  return clues;
}

std::string_view file_name_in(const ModelClue& clue) {
  // An object store's URL has "%2F" between folders.
  const std::string_view name = base_name(clue.text);
  const size_t escaped_slash = name.rfind("%2F");
  return escaped_slash == std::string_view::npos ? name : name.substr(escaped_slash + 3);
}

}  // namespace tare
