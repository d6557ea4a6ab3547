#include "advisor/why/paths.h"

#include <algorithm>
#include <deque>
#include <set>

#include "analyzer/program/mark.h"

namespace tare {
namespace {

std::string_view name_of_root(Root::Kind kind) {
  return kind == Root::Kind::exported      ? "export"
         : kind == Root::Kind::initialiser ? "initialiser"
                                           : "entry point";
}

}  // namespace

Paths::Paths(const Program& program, const AtomNames& names)
    : program_(program), names_(names), users_(reversed(program.uses)) {
  for (const Root& root : program.roots)
    roots_.emplace(program.atom_at(root.target), name_of_root(root.kind));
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
  for (const uint32_t target : targets) marks[target] = true;
  for (std::vector<uint32_t> open(targets.begin(), targets.end()); !open.empty();) {
    const uint32_t atom = open.back();
    open.pop_back();
    for (const uint32_t user : users_[atom]) {
      if (marks[user] || std::ranges::binary_search(cut, Edge{user, atom})) continue;
      marks[user] = true;
      open.push_back(user);
    }
  }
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
  Liveness from_targets(program_, {}, Goal::explain);
  const std::vector<uint32_t> reached = from_targets.add(targets);
  std::vector<Cut> cuts;
  for (const uint32_t target : targets) cuts.emplace_back(OmitAtom{target});
  std::vector<uint32_t> others;
  for (uint32_t atom = 0; atom < program_.atoms.size(); ++atom) {
    if (!from_targets.contains(atom)) others.push_back(atom);
  }
  Liveness staying = mark(program_, cuts, Goal::explain);
  staying.add(others);
  Split split;
  for (const uint32_t atom : reached)
    (staying.contains(atom) ? split.shared : split.retained).push_back(atom);
  return split;
}

}  // namespace tare
