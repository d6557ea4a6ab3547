#include "analyzer/ml/op_lists/known_ops.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/sorted_set.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// One letter added, dropped, changed or swapped with the next. Real ops differ that little too, but by a
// digit (AddV2, AddV3), by their first letter (Elu, Gelu), or when they are short (Mod, Mid).
bool is_one_slip_apart(std::string_view a, std::string_view b) {
  constexpr size_t shortest_to_change = 6;
  if (a.size() < b.size()) std::swap(a, b);
  const size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  if (at == 0 || at == a.size() || !is_letter(a[at])) return false;
  if (a.size() != b.size()) return a.substr(at + 1) == b.substr(at);
  if (a.substr(at + 1) == b.substr(at + 1)) return is_letter(b[at]) && a.size() >= shortest_to_change;
  return a[at] == b[at + 1] && a[at + 1] == b[at] && a.substr(at + 2) == b.substr(at + 2);
}

}  // namespace

void KnownOps::add(std::string_view spelling, std::string_view op) {
  by_folded_[folded(spelling)].push_back({spelling, op});
}

std::vector<std::string_view> KnownOps::meanings(std::string_view name) const {
  const auto alike = by_folded_.find(folded(name));
  if (alike == by_folded_.end()) return {};
  std::vector<std::string_view> in_any_case;
  std::vector<std::string_view> all;
  for (const Spelling& spelling : alike->second) {
    if (spelling.text == name) return {spelling.op};
    if (lower_case(spelling.text) == lower_case(name)) in_any_case.push_back(spelling.op);
    all.push_back(spelling.op);
  }
  return sorted_set(in_any_case.empty() ? all : in_any_case);
}

std::optional<std::string> KnownOps::find(std::string_view name) const {
  const std::vector<std::string_view> ops = meanings(name);
  return ops.size() == 1 ? std::optional<std::string>(ops.front()) : std::nullopt;
}

std::string_view KnownOps::slip_for(std::string_view name) const {
  const std::string wanted = folded(name);
  std::string_view first;
  for (const auto& [key, spellings] : by_folded_) {
    if (is_one_slip_apart(wanted, key) && (first.empty() || spellings.front().text < first))
      first = spellings.front().text;
  }
  return first;
}

std::optional<std::string> KnownOps::find_or_keep(std::string_view name) const {
  return meanings(name).empty() && slip_for(name).empty() ? std::string(name) : find(name);
}

std::string KnownOps::objection_to(std::string_view name, std::string_view own_spelling) const {
  if (const std::vector<std::string_view> ops = meanings(name); !ops.empty())
    return fmt::format("'{}' may mean {}, which are different ops", printable(name), join(ops, " or "));
  return fmt::format(
      "unknown op '{}'; did you mean {}? If it is an op of your own, give it in a plain list as {}{}",
      printable(name), slip_for(name), own_spelling, printable(name));
}

}  // namespace tare
