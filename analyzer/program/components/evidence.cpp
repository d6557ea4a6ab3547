#include "analyzer/program/components/evidence.h"

#include <algorithm>

#include "analyzer/program/components/origins.h"

namespace tare {
namespace {

using Clue = Catalogue::Clue;
constexpr Clue no_clue = Catalogue::no_clue;
constexpr Clue conflicting = no_clue - 1;

// A method may be inherited, or folded with another class's, so a vtable says less than a string.
constexpr double weight_of_method = 0.5;
// Of the components that share a namespace, a symbol means the first unless something else says otherwise.
constexpr double weight_of_next_choice = 0.95;

std::vector<Clue> clues_in_symbols(const Program& program, Catalogue& catalogue) {
  std::vector<Clue> clues(program.atoms.size(), no_clue);
  for (const auto* table : {&program.image->symbols, &program.image->dynamic_symbols}) {
    for (const Symbol& symbol : *table) {
      const uint32_t atom = symbol.names_a_place() ? program.atom_at(symbol.address) : no_atom;
      if (atom != no_atom && clues[atom] == no_clue) clues[atom] = catalogue.clue_in_symbol(symbol.name);
    }
  }
  return clues;
}

// The string that starts this atom, if one does. It may run on, since linkers merge strings that end alike.
std::string_view string_of(const Program& program, uint32_t atom) {
  constexpr size_t shortest = 4, longest = 512;
  const Section& section = program.section_of(atom);
  if (section.role != SectionRole::data || section.file_size == 0 || program.atoms[atom].owner != no_atom)
    return {};
  const std::string_view text =
      as_text(program.image->bytes_of(section)).substr(program.atoms[atom].start, longest);
  const size_t size = std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; }) - text.begin();
  return size < shortest ? std::string_view() : text.substr(0, size);
}

struct StringClues {
  std::vector<Clue> texts;  // per atom: paths and messages
  std::vector<Clue> types;  // per atom: RTTI's names
};

StringClues clues_in_strings(const Program& program, Catalogue& catalogue) {
  StringClues clues{std::vector(program.atoms.size(), no_clue), std::vector(program.atoms.size(), no_clue)};
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    const std::string_view text = string_of(program, atom);
    if (text.empty()) continue;
    // GCC marks the name of a local type with a star.
    if (const std::string_view type = text.substr(text.starts_with('*') ? 1 : 0); starts_name(type)) {
      clues.types[atom] = catalogue.clue_in_type_name(type);
      continue;
    }
    clues.texts[atom] = catalogue.clue_in_string(text);
    // Rust's strings have no terminator: each ends where the next begins.
    if (clues.texts[atom] == no_clue && program.atoms[atom].size < text.size())
      clues.texts[atom] = catalogue.clue_in_string(text.substr(0, program.atoms[atom].size));
  }
  return clues;
}

// For each piece of data, the clue of the first thing that it points to and that has one.
std::vector<Clue> clues_of_pointers(const Program& program, const std::vector<Clue>& pointees) {
  std::vector<Clue> clues(program.atoms.size(), no_clue);
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.section_of(atom).role != SectionRole::data) continue;
    const auto targets = program.uses[atom];
    const auto found =
        std::ranges::find_if(targets, [&](uint32_t target) { return pointees[target] != no_clue; });
    if (found != targets.end()) clues[atom] = pointees[*found];
  }
  return clues;
}

// A vtable points to its type's description, and that to the type's name. A method counts only if all the
// tables that list it agree.
std::vector<Clue> clues_of_methods(const Program& program, const Catalogue& catalogue,
                                   const std::vector<Clue>& names) {
  const std::vector<Clue> tables = clues_of_pointers(program, clues_of_pointers(program, names));
  std::vector<Clue> clues(program.atoms.size(), no_clue);
  for (uint32_t table = 0; table < program.atoms.size(); ++table) {
    if (tables[table] == no_clue) continue;
    for (const uint32_t method : program.uses[table]) {
      Clue& clue = clues[method];
      const bool agrees = clue == no_clue ||
                          (clue != conflicting && std::ranges::equal(catalogue.components_of(clue),
                                                                     catalogue.components_of(tables[table])));
      clue = agrees ? tables[table] : conflicting;
    }
  }
  return clues;
}

}  // namespace

ComponentEvidence gather_evidence(const Program& program, Catalogue& catalogue) {
  ComponentEvidence evidence{clues_in_symbols(program, catalogue)};
  const StringClues strings = clues_in_strings(program, catalogue);
  const std::vector<Clue> records =
      clues_of_pointers(program, strings.texts);  // such as Rust's source locations
  const std::vector<Clue> methods = clues_of_methods(program, catalogue, strings.types);

  std::vector<Vote>& votes = evidence.votes;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.section_of(atom).role != SectionRole::code) continue;
    const auto vote = [&](Clue clue, double weight, double next_choice = 1) {
      if (clue == no_clue || clue == conflicting) return;
      for (const uint32_t component : catalogue.components_of(clue)) {
        votes.push_back({atom, component, program.address_of(atom), weight});
        weight *= next_choice;
      }
    };
    vote(evidence.by_symbol[atom], 1, weight_of_next_choice);
    vote(methods[atom], weight_of_method);
    const size_t first = votes.size();
    for (const uint32_t target : program.uses[atom]) {
      const Clue clue = strings.texts[target] != no_clue ? strings.texts[target] : records[target];
      const auto is_repeat = [&](const Vote& each) {
        return each.component == catalogue.components_of(clue)[0];
      };
      if (clue != no_clue && std::ranges::none_of(std::span(votes).subspan(first), is_repeat)) vote(clue, 1);
    }
  }
  return evidence;
}

}  // namespace tare
