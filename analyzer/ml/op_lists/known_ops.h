#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tare {

// The names of a runtime's own ops, found by however a person wrote them.
class KnownOps {
 public:
  // `spelling` is the op's name or a synonym. Both must outlive this.
  void add(std::string_view spelling, std::string_view op);

  // The ops that are spelt exactly so; or else apart from case; or else apart from punctuation too.
  std::vector<std::string_view> meanings(std::string_view name) const;

  // Nothing unless the name has exactly one meaning.
  std::optional<std::string> find(std::string_view name) const;

  // The same where the app's own ops may stand too: any name comes back as it is, unless it is ambiguous or
  // one keystroke from a known one.
  std::optional<std::string> find_or_keep(std::string_view name) const;

  // Why find_or_keep() gave nothing. `own_spelling` is how to write an op that really has this name.
  std::string objection_to(std::string_view name, std::string_view own_spelling) const;

 private:
  struct Spelling {
    std::string_view text;
    std::string_view op;
  };

  std::string_view slip_for(std::string_view name) const;

  std::unordered_map<std::string, std::vector<Spelling>> by_folded_;
};

}  // namespace tare
