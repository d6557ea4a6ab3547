#include "advisor/why/paths.h"

#include <algorithm>
#include <deque>
#include <set>

#include "analyzer/program/reachability.h"

namespace tare {
namespace {

// Marks all that `starts` lead to by the edges that `may_follow` allows, stopping at what is marked already,
// and returns it.
template <typename Test>
std::vector<uint32_t> spread(const Adjacency& edges, std::span<const uint32_t> starts,
                             std::vector<bool>& marks, Test may_follow) {
  std::vector<uint32_t> found;
  const auto visit = [&](uint32_t atom) {
    if (!marks[atom]) marks[atom] = true, found.push_back(atom);
  };
  std::ranges::for_each(starts, visit);
  for (size_t next = 0; next < found.size();) {
    const uint32_t from = found[next++];
    for (const uint32_t to : edges[from]) {
      if (may_follow(from, to)) visit(to);
    }
  }
  return found;
}

bool always(uint32_t /*from*/, uint32_t /*to*/) {
  return true;
}

}  // namespace

Paths::Paths(const Program& program, const AtomNames& names)
    : program_(program), names_(names), users_(reversed(program.uses)) {
  const auto add = [&](uint64_t address, std::string_view kind) {
    const uint32_t atom = program.atom_at(program.image->code_address(address));
    if (address != 0 && atom != no_atom) roots_.emplace(atom, kind);
  };
  for (const uint32_t atom : exported_atoms(program)) roots_.emplace(atom, "export");
  // Older linkers give a library the start of its code as an entry point, which nothing calls.
  if (program.image->soname.empty()) add(program.image->entry_point, "entry point");
  for (const uint64_t address : program.image->init_functions) add(address, "initialiser");
  for (uint32_t slot = 0; slot < program.atoms.size(); ++slot) {
    if (program.section_of(slot).role != SectionRole::initialisers) continue;
    for (const uint32_t function : program.uses[slot]) {
      if (program.is_code(function)) roots_.emplace(function, "initialiser");
    }
  }
}

// The search runs backwards, and a step through plumbing is free.
std::vector<uint32_t> Paths::shortest_chain(std::span<const uint32_t> targets) const {
  std::vector<uint32_t> next(program_.atoms.size(), no_atom);
  std::deque<uint32_t> queue(targets.begin(), targets.end());
  for (const uint32_t target : targets) next[target] = target;
  while (!queue.empty()) {
    uint32_t atom = queue.front();
    queue.pop_front();
    if (roots_.contains(atom)) {
      std::vector<uint32_t> chain{atom};
      while (next[atom] != atom) chain.push_back(atom = next[atom]);
      return chain;
    }
    for (const uint32_t user : users_[atom]) {
      if (next[user] != no_atom) continue;
      next[user] = atom;
      names_.is_plumbing(user) ? queue.push_front(user) : queue.push_back(user);
    }
  }
  return {};
}

std::vector<bool> Paths::ancestors(std::span<const uint32_t> targets, std::span<const Edge> cut) const {
  std::vector<bool> marks(program_.atoms.size());
  spread(users_, targets, marks,
         [&](uint32_t atom, uint32_t user) { return !std::ranges::binary_search(cut, Edge{user, atom}); });
  return marks;
}

std::vector<uint32_t> Paths::referrers(std::span<const uint32_t> targets) const {
  std::set<uint32_t> seen(targets.begin(), targets.end());
  std::vector<uint32_t> found;
  for (std::vector<uint32_t> open(targets.begin(), targets.end()); !open.empty();) {
    const uint32_t atom = open.back();
    open.pop_back();
    for (const uint32_t user : users_[atom]) {
      if (seen.insert(user).second) (names_.is_plumbing(user) ? open : found).push_back(user);
    }
  }
  std::ranges::sort(found);
  return found;
}

// All that the targets do not lead to is taken to stay, even if no root leads to it: its reference may be one
// that was not found.
Paths::Split Paths::split_reach(std::span<const uint32_t> targets) const {
  std::vector<bool> is_reached(program_.atoms.size());
  const std::vector<uint32_t> reached = spread(program_.uses, targets, is_reached, always);
  std::vector<uint32_t> others;
  for (uint32_t atom = 0; atom < program_.atoms.size(); ++atom) {
    if (!is_reached[atom] || roots_.contains(atom)) others.push_back(atom);
  }
  std::vector<bool> stays(program_.atoms.size());
  for (const uint32_t target : targets) stays[target] = true;
  spread(program_.uses, others, stays, always);
  for (const uint32_t target : targets) stays[target] = false;
  Split split;
  for (const uint32_t atom : reached) (stays[atom] ? split.shared : split.retained).push_back(atom);
  return split;
}

}  // namespace tare
