// Evidence names few functions, so it is spread, the surest way first:
//   1. by link order, to the functions between those that it names;
//   2. by references, to the code that only one component uses, which finds libraries that have no strings;
//      link order then tidies that too;
//   3. to data from the code that uses it, and to relocations and unwind records from what they describe.
#include "analyzer/program/components/components.h"

#include <algorithm>

#include "analyzer/program/components/evidence.h"

namespace tare {
namespace {

constexpr uint32_t unknown = Components::unknown;
constexpr uint32_t shared = Components::shared;

// This much code that only one component uses counts as much as a function that names it.
constexpr double bytes_per_vote = 4096;

bool is_own_code(const Program& program, uint32_t atom) {
  return program.section_of(atom).role == SectionRole::code;
}

std::vector<uint32_t> by_link_order(const Program& program, const ComponentEvidence& evidence,
                                    const Catalogue& catalogue, std::span<const Vote> votes) {
  std::vector<uint32_t> owners(program.atoms.size(), unknown);
  for (const Stretch& stretch : find_stretches(votes, catalogue.names().size())) {
    for (uint32_t atom = stretch.first_atom; atom <= stretch.last_atom; ++atom) {
      if (is_own_code(program, atom)) owners[atom] = stretch.component;
    }
  }
  for (uint32_t atom = 0; atom < owners.size(); ++atom) {
    if (evidence.by_symbol[atom] == Catalogue::no_clue) continue;
    const auto named = catalogue.components_of(evidence.by_symbol[atom]);
    if (std::ranges::count(named, owners[atom]) == 0) owners[atom] = named.front();
  }
  return owners;
}

// Gives each atom that has no owner that of its users, or `shared`.
std::vector<uint32_t> spread_to_used(const Program& program, const std::vector<uint32_t>& fixed) {
  std::vector<uint32_t> owners = fixed;
  std::vector<uint32_t> pending;
  for (uint32_t atom = 0; atom < fixed.size(); ++atom) {
    if (fixed[atom] != unknown) pending.push_back(atom);
  }
  while (!pending.empty()) {
    const uint32_t user = pending.back();
    pending.pop_back();
    for (const uint32_t used : program.uses[user]) {
      if (fixed[used] != unknown || owners[used] == owners[user] || owners[used] == shared) continue;
      owners[used] = owners[used] == unknown ? owners[user] : shared;
      pending.push_back(used);
    }
  }
  return owners;
}

std::vector<Vote> with_votes_of_users(const Program& program, std::vector<Vote> votes,
                                      const std::vector<uint32_t>& fixed) {
  const std::vector<uint32_t> users = spread_to_used(program, fixed);
  const auto direct = static_cast<std::ptrdiff_t>(votes.size());
  for (uint32_t atom = 0; atom < users.size(); ++atom) {
    if (fixed[atom] != unknown || users[atom] >= shared || !is_own_code(program, atom)) continue;
    votes.push_back({atom, users[atom], program.address_of(atom),
                     static_cast<double>(program.atoms[atom].size) / bytes_per_vote});
  }
  std::ranges::inplace_merge(votes, votes.begin() + direct, {}, &Vote::atom);
  return votes;
}

}  // namespace

Components find_components(const Program& program) {
  Catalogue catalogue;
  const ComponentEvidence evidence = gather_evidence(program, catalogue);
  std::vector<uint32_t> owners = by_link_order(program, evidence, catalogue, evidence.votes);
  owners = by_link_order(program, evidence, catalogue, with_votes_of_users(program, evidence.votes, owners));

  Components components{catalogue.names(), spread_to_used(program, owners),
                        std::vector<bool>(program.atoms.size())};
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.atoms[atom].owner != no_atom)
      components.of_atom[atom] = components.of_atom[program.atoms[atom].owner];
  }
  for (const Vote& vote : evidence.votes) {
    if (components.of_atom[vote.atom] == vote.component) components.is_evident[vote.atom] = true;
  }
  return components;
}

}  // namespace tare
