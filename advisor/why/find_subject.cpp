#include "advisor/why/find_subject.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <set>

#include "analyzer/elf/cxx_names.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/spelling.h"

namespace tare {
namespace {

// "0x1f00", or the "function at 0x1f00" that reports print.
std::optional<uint64_t> parse_address(std::string_view name) {
  for (const std::string_view words : {"function at ", "data at "}) {
    if (name.starts_with(words)) name.remove_prefix(words.size());
  }
  if (!name.starts_with("0x")) return std::nullopt;
  uint64_t address = 0;
  const auto [end, error] = std::from_chars(name.data() + 2, name.data() + name.size(), address, 16);
  return error == std::errc() && end == name.data() + name.size() ? std::optional(address) : std::nullopt;
}

std::optional<OpId> find_op(const Library& library, const std::function<bool(const OpId&)>& matches) {
  if (!library.runtime || !library.program) return std::nullopt;
  const auto found = std::ranges::find_if(library.runtime->registrations, matches, &Registration::op);
  return found == library.runtime->registrations.end() ? std::nullopt : std::optional(found->op);
}

enum class Fit { none, part, ending, name, whole };

struct Match {
  Fit fit = Fit::none;
  std::string name;  // as it was found
  std::string_view symbol;
};

Match match(std::string_view symbol, std::string_view wanted) {
  const std::string_view stem = without_suffixes(symbol);
  std::string full = demangle(stem);
  if (symbol == wanted || stem == wanted || full == wanted || (stem != symbol && demangle(symbol) == wanted))
    return {Fit::whole, full};
  if (full.find(wanted.substr(0, wanted.find('<'))) == std::string::npos &&
      wanted.find("::") == std::string::npos)
    return {};
  const CxxName parts = parse_cxx_name(stem);
  const std::string qualified = demangle_name(stem);
  const std::string folded_name = parts.template_name();
  std::string bare = folded_name;
  for (size_t at = 0; (at = bare.find("<>", at)) != std::string::npos;) bare.erase(at, 2);
  const bool is_helper = parts.is_class || qualified.find(" for ") != std::string::npos;
  for (const std::string& spelling : {qualified, folded_name, bare}) {
    if (is_helper) break;
    if (spelling == wanted) return {Fit::name, spelling};
    if (spelling.ends_with("::" + std::string(wanted))) return {Fit::ending, spelling};
  }
  return full.find(wanted) == std::string::npos ? Match() : Match{Fit::part, std::move(full)};
}

// The places that fit best, if they all go by one name; otherwise their names, the largest first.
Subject find_symbol(LibraryView& view, std::string_view wanted) {
  constexpr size_t batch = 512;
  const std::vector<Place>& places = view.places();
  std::vector<Match> matches(places.size());
  view.workers.for_each((places.size() + batch - 1) / batch, [&](size_t index) {
    for (size_t i = index * batch; i < std::min(places.size(), (index + 1) * batch); ++i) {
      matches[i] = match(places[i].name, wanted);
      matches[i].symbol = places[i].name;
      for (const std::string_view alias : places[i].aliases) {
        if (Match other = match(alias, wanted); other.fit > matches[i].fit)
          matches[i] = {other.fit, std::move(other.name), alias};
      }
    }
  });
  Fit best = Fit::part;
  for (const Match& each : matches) best = std::max(best, each.fit);
  Subject subject{.is_exact = best != Fit::part};
  for (size_t i = 0; i < places.size(); ++i) {
    if (matches[i].fit == best) subject.places.push_back(&places[i]);
  }
  std::ranges::stable_sort(subject.places, std::greater(), &Place::size);
  std::set<std::string_view> seen;
  for (const Place* place : subject.places) {
    const std::string& name = matches[place - places.data()].name;
    if (seen.insert(name).second) subject.candidates.push_back(name);
  }
  if (seen.size() != 1) return {.candidates = std::move(subject.candidates)};
  const Match& largest = matches[subject.places[0] - places.data()];
  subject.name = subject.places.size() == 1 ? demangle(largest.symbol) : largest.name;
  return subject;
}

std::string closest_name(LibraryView& view, std::string_view wanted) {
  std::vector<std::string> names;
  if (view.library.runtime) {
    for (const Registration& each : view.library.runtime->registrations)
      names.push_back(display_name(each.op));
  }
  for (const Place& place : view.places()) names.push_back(demangle_name(without_suffixes(place.name)));
  std::erase_if(names, [&](const std::string& name) { return name.size() > 2 * wanted.size() + 2; });
  return closest_spelling(wanted, sorted_set(std::move(names)));
}

}  // namespace

Subject find_subject(LibraryView& view, std::string_view name) {
  if (const auto address = parse_address(name)) {
    const uint64_t start = view.image.code_address(*address);
    return view.image.segment_at(start) == nullptr ? Subject() : Subject{.address = start};
  }
  auto op = find_op(view.library, [&](const OpId& each) { return display_name(each) == name; });
  if (op) return {.op = op};
  Subject symbol = find_symbol(view, name);
  op = find_op(view.library, [&](const OpId& each) {
    return folded(each.name) == folded(name) || folded(each.domain + each.name) == folded(name);
  });
  if (symbol.is_found() && symbol.is_exact && !(op && op->name == name)) return symbol;

  const std::vector<Symbol>& table = view.image.dynamic_symbols;
  const auto import = std::ranges::find_if(table, [&](const Symbol& each) {
    return each.imported &&
           (each.name == name || demangle(each.name) == name || demangle_name(each.name) == name);
  });
  if (import != table.end())
    return {.import = static_cast<uint32_t>(import - table.begin()), .name = demangle(import->name)};
  if (op) return {.op = op};
  if (!symbol.is_found() && symbol.candidates.empty()) {
    if (std::string closest = closest_name(view, name); !closest.empty())
      symbol.candidates = {std::move(closest)};
  }
  return symbol;
}

}  // namespace tare
