#include "advisor/budgets/path_pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/support/text.h"

namespace tare {
namespace {

std::vector<std::string> names_in(std::string_view path) {
  std::vector<std::string> names;
  for (std::string_view name : split(path, '/')) {
    if (name.ends_with('!')) name.remove_suffix(1);  // an archive
    if (!name.empty() && name != ".") names.push_back(lower_case(name));
  }
  return names;
}

}  // namespace

bool matches_path(std::string_view pattern, std::string_view path) {
  const std::vector<std::string> names = names_in(path);
  // Whether the pattern, as far as it has been read, can end just before each name.
  std::vector<bool> reached(names.size() + 1, !pattern.starts_with('/'));
  reached[0] = true;
  for (const std::string& part : names_in(pattern)) {
    std::vector<bool> next(reached.size());
    next[0] = part == "**" && reached[0];
    for (size_t i = 0; i < names.size(); ++i) {
      next[i + 1] = part == "**" ? next[i] || reached[i + 1]
                                 : reached[i] && ::fnmatch(part.c_str(), names[i].c_str(), 0) == 0;
    }
    reached = std::move(next);
  }
  return std::ranges::count(reached, true) != 0;
}

}  // namespace tare
