#include "analyzer/program/components/catalogue.h"

#include <algorithm>

#include "analyzer/program/components/origins.h"
#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

// The clue of the longest pattern that `text` starts with.
Catalogue::Clue longest_start(const std::map<std::string_view, Catalogue::Clue>& patterns,
                              std::string_view text) {
  for (auto after = patterns.upper_bound(text); after != patterns.begin();
       after = patterns.upper_bound(text)) {
    const auto& [pattern, clue] = *std::prev(after);
    if (text.starts_with(pattern)) return clue;
    text = text.substr(0, std::ranges::mismatch(text, pattern).in1 - text.begin());
  }
  return Catalogue::no_clue;
}

}  // namespace

Catalogue::Catalogue() {
  for (const auto& row : upstream_rows("components.tsv")) {
    const uint32_t component = component_named(row[0]);
    Patterns& patterns = row[1] == "path" ? paths_ : row[1] == "name" ? qualified_names_ : texts_;
    for (const std::string_view pattern : split(row[2], '|')) {
      const auto [found, is_new] = patterns.try_emplace(pattern, clues_.size());
      if (is_new) clues_.emplace_back();
      clues_[found->second].push_back(component);
    }
  }
}

uint32_t Catalogue::component_named(std::string_view name) {
  const auto found = std::ranges::find(names_, name);
  if (found != names_.end()) return found - names_.begin();
  names_.emplace_back(name);
  return names_.size() - 1;
}

Catalogue::Clue Catalogue::clue_named(std::string name) {
  if (name.empty()) return no_clue;
  // A project spells itself with a hyphen in paths and an underscore in code.
  std::ranges::replace(name, '-', '_');
  const std::string key = lower_case(name);
  const auto [found, is_new] = unlisted_.try_emplace(key, clues_.size());
  if (is_new) {
    const Clue listed = longest_start(qualified_names_, key + "::");
    if (listed != no_clue) return found->second = listed;
    names_.push_back(std::move(name));
    clues_.push_back({static_cast<uint32_t>(names_.size() - 1)});
  }
  return found->second;
}

Catalogue::Clue Catalogue::clue_in_symbol(std::string_view symbol) {
  if (symbol.starts_with("_Z")) return clue_in_type_name(symbol.substr(2));
  return longest_start(qualified_names_, symbol);
}

Catalogue::Clue Catalogue::clue_in_type_name(std::string_view mangled) {
  // A template made for a lambda is compiled along with the function that the lambda is in.
  if (const size_t at = mangled.find("IZ");
      at != std::string_view::npos && starts_name(mangled.substr(at + 1)))
    mangled.remove_prefix(at + 1);
  const std::string name = qualified_name(mangled);
  if (const Clue clue = longest_start(qualified_names_, name); clue != no_clue) return clue;
  const size_t end = name.find("::");
  if (end == std::string::npos) return no_clue;
  if (!is_project_namespace(name.substr(0, end))) {
    // An instance of a standard template belongs to whoever made the type that it holds.
    const std::string_view argument = first_foreign_argument(mangled);
    return argument.empty() ? no_clue : longest_start(qualified_names_, qualified_name(argument));
  }
  return clue_named(name.substr(0, end));
}

Catalogue::Clue Catalogue::clue_in_path(std::string_view path) {
  size_t longest = 0;
  Clue best = no_clue;
  for (const auto& [pattern, clue] : paths_) {
    if (pattern.size() <= longest || path.find(pattern) == std::string_view::npos) continue;
    longest = pattern.size();
    best = clue;
  }
  return best != no_clue ? best : clue_named(std::string(project_of_path(path)));
}

Catalogue::Clue Catalogue::clue_in_string(std::string_view text) {
  return is_source_path(text) ? clue_in_path(text) : longest_start(texts_, text);
}

}  // namespace tare
