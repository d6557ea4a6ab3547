// References alone do not say what a rebuild would drop, because a linker also works by object file, and a
// stripped library no longer shows where those began. Two rules stand in for that knowledge:
//   - A static initialiser comes with the variables that it fills, when other code uses those. One that
//     shares no variable is there for its side effects, and stays.
//   - An atom that nothing reaches was linked along with its neighbours, and leaves with the one before it.
// These are good guesses for predicting a size, and no proof that anything is dead.
#include <algorithm>
#include <unordered_map>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

std::vector<uint32_t> fixed_atoms(const Program& program) {
  std::vector<uint32_t> fixed;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.atoms[atom].owner == no_atom && program.section_of(atom).role == SectionRole::records) {
      fixed.push_back(atom);
    }
  }
  std::vector<uint64_t> entries = program.image->init_functions;
  entries.push_back(program.image->entry_point);
  for (const uint64_t address : entries) {
    if (const uint32_t atom = program.atom_at(address); address != 0 && atom != no_atom)
      fixed.push_back(atom);
  }
  return fixed;
}

// Gives the initialisers their edges; those that get none are added to the roots.
void attach_initialisers(Program& program, const Liveness& used, std::vector<Edge>& edges) {
  std::vector<uint32_t> slots;
  std::unordered_map<uint32_t, std::vector<uint32_t>> slots_by_variable;
  for (uint32_t slot = 0; slot < program.atoms.size(); ++slot) {
    if (program.section_of(slot).role != SectionRole::initialisers) continue;
    slots.push_back(slot);
    for (const uint32_t function : program.uses[slot]) {
      for (const uint32_t variable : program.uses[function]) {
        if (program.section_of(variable).variable && used.contains(variable)) {
          slots_by_variable[variable].push_back(slot);
        }
      }
    }
  }
  std::vector<bool> is_attached(program.atoms.size());
  for (const auto& [variable, users] : slots_by_variable) {
    // One that several initialisers touch, such as __dso_handle, belongs to none of them.
    if (users.size() > 1) continue;
    edges.push_back({variable, users[0]});
    is_attached[users[0]] = true;
  }
  std::ranges::copy_if(slots, std::back_inserter(program.guessed_roots),
                       [&](uint32_t slot) { return !is_attached[slot]; });
}

void attach_orphans(Program& program, Liveness& reached, std::vector<Edge>& edges) {
  // Code first: data that only an orphan uses should leave with that, not with its own neighbours.
  for (const bool wants_code : {true, false}) {
    for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
      if (reached.contains(atom) || program.is_code(atom) != wants_code ||
          program.atoms[atom].owner != no_atom) {
        continue;
      }
      if (program.atoms[atom].start == 0 ||
          (wants_code && blanked_length(*program.target, program.bytes_of(atom)) != 0)) {
        program.guessed_roots.push_back(atom);
      } else {
        edges.push_back({atom - 1, atom});
      }
      reached.add({&atom, 1});
    }
  }
}

}  // namespace

void add_guesses(Program& program) {
  program.guessed_roots = fixed_atoms(program);
  Liveness reached(program, {}, Goal::explain);
  reached.add(program.guessed_roots);
  reached.add(exported_atoms(program));

  std::vector<Edge> edges;
  attach_initialisers(program, reached, edges);
  reached.add(program.guessed_roots);
  for (const Edge& edge : edges) reached.add({&edge.to, 1});
  attach_orphans(program, reached, edges);
  program.guessed_uses = make_adjacency(program.atoms.size(), {&edges, 1});
}

}  // namespace tare
