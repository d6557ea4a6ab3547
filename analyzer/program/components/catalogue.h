// Which component a source path, a name or a string speaks for. Known ones come from data/components.tsv; any
// other is named after its folder or namespace.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

class Catalogue {
 public:
  // Stands for one component, or for a few that share a namespace.
  using Clue = uint32_t;
  static constexpr Clue no_clue = UINT32_MAX;

  Catalogue();

  Clue clue_in_symbol(std::string_view symbol);
  Clue clue_in_type_name(std::string_view mangled);  // as RTTI spells it: "N3ruy4TaskE"
  Clue clue_in_string(std::string_view text);

  std::span<const uint32_t> components_of(Clue clue) const { return clues_[clue]; }
  const std::vector<std::string>& names() const { return names_; }

 private:
  using Patterns = std::map<std::string_view, Clue>;

  uint32_t component_named(std::string_view name);
  Clue clue_named(std::string name);
  Clue clue_in_path(std::string_view path);

  std::vector<std::string> names_;
  std::vector<std::vector<uint32_t>> clues_;
  Patterns paths_, qualified_names_, texts_;
  std::map<std::string, Clue> unlisted_;
};

}  // namespace tare
