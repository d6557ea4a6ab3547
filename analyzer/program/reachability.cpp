#include "analyzer/program/reachability.h"

#include <algorithm>

namespace tare {

Reachable::Reachable(const Program& program, std::vector<Edge> cut)
    : program_(&program), cut_(std::move(cut)), marks_(program.atoms.size()) {
  std::ranges::sort(cut_);
  for (const Edge& edge : cut_) marks_[edge.from] |= has_cut;
}

std::vector<uint32_t> Reachable::add(std::span<const uint32_t> atoms) {
  std::vector<uint32_t> added;
  const auto reach = [&](uint32_t atom) {
    if (contains(atom)) return;
    marks_[atom] |= reached;
    added.push_back(atom);
  };
  for (const uint32_t atom : atoms) reach(atom);
  for (size_t next = 0; next < added.size();) {
    // The lists lie all over memory, and waiting for them is most of the work.
    constexpr size_t ahead = 8;
    if (next + 2 * ahead < added.size()) {
      __builtin_prefetch(&program_->uses.starts[added[next + 2 * ahead]]);
      __builtin_prefetch(&program_->dependents.starts[added[next + 2 * ahead]]);
      __builtin_prefetch(program_->uses[added[next + ahead]].data());
    }
    const uint32_t from = added[next++];
    const bool may_be_cut = (marks_[from] & has_cut) != 0;
    for (const uint32_t to : program_->uses[from]) {
      if ((marks_[to] & (reached | unreferenced)) != 0) continue;
      if (!may_be_cut || !std::ranges::binary_search(cut_, Edge{from, to})) reach(to);
    }
    for (const uint32_t dependent : program_->dependents[from]) reach(dependent);
  }
  return added;
}

void Reachable::remove(std::span<const uint32_t> added) {
  for (const uint32_t atom : added) marks_[atom] &= ~reached;
}

std::vector<uint32_t> exported_atoms(const Program& program,
                                     const std::function<bool(std::string_view)>& is_wanted) {
  std::vector<uint32_t> atoms;
  for (const Symbol& symbol : program.image->dynamic_symbols) {
    if (!symbol.exported || !symbol.located || (is_wanted && !is_wanted(symbol.name))) continue;
    if (const uint32_t atom = program.atom_at(symbol.address); atom != no_atom) atoms.push_back(atom);
  }
  return atoms;
}

uint32_t behind_stub(const Program& program, uint32_t atom) {
  if (program.section_of(atom).role != SectionRole::stubs) return atom;
  for (const uint32_t slot : program.uses[atom]) {
    for (const uint32_t target : program.uses[slot]) {
      if (!program.is_code(slot) && program.is_code(target)) return target;
    }
  }
  return atom;
}

}  // namespace tare
