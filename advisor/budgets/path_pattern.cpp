#include "advisor/budgets/path_pattern.h"

#include <algorithm>

#include "analyzer/support/error.h"
#include "analyzer/support/pattern.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr size_t most_alternatives = 256;
constexpr size_t longest_pattern = 4096;

void refuse_other_syntax(std::string_view pattern) {
  const auto has = [&](std::string_view part) { return pattern.find(part) != std::string_view::npos; };
  if (has("|") || has(";")) throw Error("{}: separate patterns with commas", pattern);
  if (has("\"") || pattern.starts_with('\'') || pattern.ends_with('\''))
    throw Error("{}: put one pair of quotes around all the patterns", pattern);
  if (has("=") || has("<") || has(">"))
    throw Error("{}: a budget has one =; write ? for such a character in a name", pattern);
  if (pattern.starts_with('!')) throw Error("{}: a pattern cannot leave files out", pattern);
  if (pattern.starts_with('^') || pattern.ends_with('$') || has(".+") || has("@(") || has("+(") || has("!("))
    throw Error("{}: a pattern is no regular expression; it takes *, **, ?, [abc] and {{a,b}}", pattern);
  if (std::ranges::count(names_in_path(pattern), "..") != 0 || pattern.starts_with("~/") || has(":/"))
    throw Error("{}: a pattern names a path inside the package, such as lib/x86", pattern);
}

// Expands from `at` to the end, or to the "}" that closes this depth.
std::vector<std::string> expand_list(std::string_view text, size_t& at, unsigned depth) {
  if (depth > most_alternatives) throw Error("its braces nest too deeply");
  std::vector<std::string> finished;
  std::vector<std::string> current{""};
  for (;;) {
    const bool ends_list = at == text.size() || text[at] == '}';
    if (ends_list && (at == text.size()) != (depth == 0)) throw Error("{}: its braces do not pair up", text);
    if (ends_list || text[at] == ',') {
      for (const std::string& each : current) finished.emplace_back(trim(each));
      if (depth != 0 && ends_list && finished.size() == 1)
        throw Error("{}: braces take a list, such as {{so,a}}", text);
      ++at;
      if (ends_list) return finished;
      current = {""};
      continue;
    }
    std::vector<std::string> endings;
    if (text[at] == '{') {
      endings = expand_list(text, ++at, depth + 1);
    } else {
      const size_t last = text[at] == '[' ? text.find_first_of("]/", at + 2) : at;
      if (last == std::string_view::npos || (last != at && text[last] != ']'))
        throw Error("{}: a [ is not closed", text);
      endings = {std::string(text.substr(at, last + 1 - at))};
      at = last + 1;
    }
    if (finished.size() + current.size() * endings.size() > most_alternatives)
      throw Error("it stands for more than {} patterns", most_alternatives);
    std::vector<std::string> longer;
    for (const std::string& start : current) {
      for (const std::string& ending : endings) longer.push_back(start + ending);
    }
    current = std::move(longer);
  }
}

// "**.so" is meant as "**/*.so".
std::vector<std::string> parts_of(std::string_view pattern) {
  std::vector<std::string> parts;
  for (std::string& name : names_in_path(pattern)) {
    if (name.starts_with("**") && name != "**") parts.emplace_back("**");
    parts.push_back(std::move(name));
  }
  return parts;
}

bool matches_names(std::string_view pattern, const std::vector<std::string>& names) {
  // Whether the pattern, as far as it has been read, can end just before each name.
  std::vector<bool> reached(names.size() + 1, !pattern.starts_with('/'));
  reached[0] = true;
  for (const std::string& part : parts_of(pattern)) {
    std::vector<bool> next(reached.size());
    next[0] = part == "**" && reached[0];
    for (size_t i = 0; i < names.size(); ++i) {
      next[i + 1] = part == "**" ? next[i] || reached[i + 1]
                                 : reached[i] && (part == names[i] || matches_glob(part, names[i]));
    }
    reached = std::move(next);
  }
  return std::ranges::count(reached, true) != 0;
}

}  // namespace

std::vector<std::string> names_in_path(std::string_view path) {
  std::vector<std::string> names;
  for (std::string_view name : split(path, '/')) {
    if (name.ends_with('!')) name.remove_suffix(1);  // an archive
    if (!name.empty() && name != ".") names.push_back(lower_case(name));
  }
  return names;
}

std::vector<std::string> alternatives_of(std::string_view pattern) {
  if (pattern.size() > longest_pattern) throw Error("the pattern is longer than any path");
  size_t at = 0;
  std::vector<std::string> alternatives = expand_list(pattern, at, 0);
  std::erase(alternatives, "");
  if (alternatives.empty() && !pattern.empty()) throw Error("{}: it names no path", pattern);
  for (const std::string& each : alternatives) refuse_other_syntax(each);
  return alternatives;
}

PathPattern::PathPattern(std::string_view pattern) : alternatives_(alternatives_of(pattern)) {
  // A file's own name may have a comma.
  if (alternatives_.size() != 1) alternatives_.emplace_back(pattern);
}

bool PathPattern::matches(std::string_view path) const {
  const std::vector<std::string> names = names_in_path(path);
  return std::ranges::any_of(alternatives_,
                             [&](const std::string& each) { return matches_names(each, names); });
}

}  // namespace tare
