#include "advisor/why/why.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "advisor/savings/live_exports.h"
#include "advisor/savings/savings.h"
#include "advisor/why/find_subject.h"
#include "advisor/why/paths.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

class Explainer {
 public:
  // A registration's references are atoms of the library's own program, so that one is used if there is one.
  Explainer(LibraryView& view, unsigned most_rows)
      : view_(view),
        most_rows_(most_rows),
        program_(view.library.program ? view.program() : view.named_program()),
        names_(program_, view.places()),
        paths_(program_, names_),
        result_{view.library.path} {}

  std::optional<Explanation> explain(const Subject& subject) {
    if (subject.op) {
      explain_op(*subject.op);
      return result_;
    }
    const std::vector<uint32_t> targets = sorted_set(targets_of(subject));
    if (targets.empty()) return std::nullopt;
    trace(targets);
    result_.referrers = list(paths_.referrers(targets));
    if (view_.library.program && view_.library.runtime) find_ops_behind(targets);
    if (subject.import == 0) {
      describe_symbol(subject, targets);
      weigh(targets);
    } else {
      result_.kind = SubjectKind::import;
      result_.subject = {subject.name};
      if (!result_.chain.empty()) result_.chain.push_back(result_.subject);
    }
    return result_;
  }

 private:
  std::vector<uint32_t> targets_of(const Subject& subject) const {
    std::vector<uint32_t> atoms;
    for (const Place* place : subject.places)
      std::ranges::copy(names_.atoms_of(*place), std::back_inserter(atoms));
    if (const uint32_t atom = subject.address ? program_.atom_at(*subject.address) : no_atom;
        atom != no_atom) {
      const Place* place = names_.place_of(atom);
      atoms = place != nullptr ? names_.atoms_of(*place) : std::vector{atom};
    }
    for (const Relocation& relocation : view_.image.relocations) {
      if (subject.import != 0 && relocation.symbol == subject.import)
        atoms.push_back(program_.atom_at(relocation.address));
    }
    std::erase(atoms, no_atom);
    return atoms;
  }

  Items list(std::span<const uint32_t> atoms) const {
    std::vector<uint32_t> heads;
    for (const uint32_t atom : atoms) heads.push_back(names_.head_of(atom));
    heads = sorted_set(std::move(heads));
    Items items{.count = heads.size()};
    if (most_rows_ != 0 && heads.size() > most_rows_) heads.resize(most_rows_);
    for (const uint32_t head : heads) items.first.push_back(names_.item_of(head));
    return items;
  }

  uint64_t size_of(std::span<const uint32_t> atoms) const {
    uint64_t bytes = 0;
    for (const uint32_t atom : atoms) bytes += program_.file_size_of(atom);
    return bytes;
  }

  void trace(std::span<const uint32_t> targets) {
    const std::vector<uint32_t> chain = paths_.shortest_chain(targets);
    if (chain.empty()) return;
    result_.root = paths_.roots().at(chain.front());
    uint32_t previous = no_atom;
    for (const uint32_t atom : chain) {
      if (!names_.is_plumbing(atom) && names_.head_of(atom) != std::exchange(previous, names_.head_of(atom)))
        result_.chain.push_back(names_.item_of(atom));
    }
    const std::vector<bool> leads_there = paths_.ancestors(targets);
    std::vector<uint32_t> roots;
    for (const auto& [root, kind] : paths_.roots()) {
      if (leads_there[root]) roots.push_back(root);
    }
    result_.roots = list(roots);
  }

  void describe_symbol(const Subject& subject, const std::vector<uint32_t>& targets) {
    result_.kind = SubjectKind::symbol;
    result_.subject = names_.item_of(targets.front());
    if (!subject.name.empty()) result_.subject.name = subject.name, result_.subject.inferred = false;
    if (subject.places.size() > 1) {
      result_.subject.address.reset();
      result_.subject.bytes = 0;
      for (const Place* place : subject.places) result_.subject.bytes += place->size;
    } else if (const Place* place = names_.place_of(targets.front())) {
      std::set<std::string> others{demangle(place->name)};
      for (const std::string_view alias : place->aliases) others.insert(demangle(alias));
      others.erase(result_.subject.name);
      if (!place->aliases.empty()) result_.aliases.assign(others.begin(), others.end());
    }
  }

  // Its sharers are the other users of what it, or what it retains, refers to directly.
  void weigh(const std::vector<uint32_t>& targets) {
    const Paths::Split split = paths_.split_reach(targets);
    result_.retained_bytes = size_of(split.retained);
    result_.retained = names_.largest(split.retained, most_rows_);
    result_.shared_bytes = size_of(split.shared);

    const std::vector<uint32_t> retained = sorted_set(split.retained);
    std::set<uint32_t> used;
    for (const uint32_t atom : retained) {
      for (const uint32_t to : program_.uses[atom]) used.insert(behind_stub(program_, to));
    }
    std::map<uint32_t, uint64_t> in_common;
    for (const uint32_t atom : used) {
      if (names_.is_plumbing(atom) || !program_.is_code(atom) || std::ranges::binary_search(retained, atom))
        continue;
      for (const uint32_t user : paths_.referrers({&atom, 1})) {
        if (!std::ranges::binary_search(retained, user)) in_common[user] += program_.file_size_of(atom);
      }
    }
    result_.sharers = names_.largest(in_common, most_rows_);
  }

  void find_ops_behind(std::span<const uint32_t> targets) {
    const std::vector<Registration>& registrations = view_.library.runtime->registrations;
    if (registrations.empty()) return;
    std::vector<Edge> cut;
    for (const Registration& each : registrations)
      cut.insert(cut.end(), each.removable.edges.begin(), each.removable.edges.end());
    const std::vector<bool> leads_there = paths_.ancestors(targets, sorted_set(std::move(cut)));
    std::set<std::string> ops;
    for (const Registration& each : registrations) {
      if (std::ranges::any_of(each.removable.edges,
                              [&](const Edge& edge) -> bool { return leads_there[edge.to]; }))
        ops.insert(display_name(each.op));
    }
    result_.reached_by_ops.assign(ops.begin(), ops.end());
    result_.is_in_core = std::ranges::any_of(
        paths_.roots(), [&](const auto& root) -> bool { return leads_there[root.first]; });
  }

  // The figures are those of `tare ops`, which leave out what the runtime's core needs anyway.
  void explain_op(const OpId& op) {
    const Library& library = view_.library;
    const std::vector<OpCoverage> ops = cover(view_.inventory, library).ops;
    const size_t index = std::ranges::find(ops, op, &OpCoverage::op) - ops.begin();
    KernelPrices prices(library, live_exports(view_.inventory, library));
    const OpCost cost = prices.costs(ops).at(index);
    result_.kind = SubjectKind::op;
    result_.op = ops[index];
    result_.subject = {display_name(op), false, std::nullopt, cost.exclusive_bytes};
    result_.retained_bytes = cost.exclusive_bytes;
    result_.shared_bytes = cost.shared_bytes;

    std::vector<uint32_t> sites;
    for (const size_t registration : ops[index].registrations) {
      for (const Edge& edge : library.runtime->registrations[registration].removable.edges)
        sites.push_back(edge.from);
    }
    sites = sorted_set(std::move(sites));
    trace(sites);
    if (!result_.chain.empty()) result_.chain.push_back(result_.subject);
    result_.referrers = list(sites);

    std::vector<uint32_t> own = prices.reached_by(ops[index].registrations);
    std::vector<bool> is_reached(program_.atoms.size());
    std::vector<bool> is_shared(program_.atoms.size());
    for (const uint32_t atom : own) is_reached[atom] = true;
    std::vector<Item>& sharers = result_.sharers.first;
    for (const OpCoverage& other : ops) {
      if (other.op == op) continue;
      std::vector<uint32_t> common = prices.reached_by(other.registrations);
      std::erase_if(common, [&](uint32_t atom) { return !is_reached[atom]; });
      for (const uint32_t atom : common) is_shared[atom] = true;
      if (const uint64_t bytes = size_of(common); bytes != 0)
        sharers.push_back({.name = display_name(other.op), .bytes = bytes});
    }
    std::ranges::stable_sort(sharers, std::greater(), &Item::bytes);
    result_.sharers.count = sharers.size();
    if (most_rows_ != 0 && sharers.size() > most_rows_) sharers.resize(most_rows_);
    std::erase_if(own, [&](uint32_t atom) -> bool { return is_shared[atom]; });
    result_.retained = names_.largest(own, most_rows_);
  }

  LibraryView& view_;
  unsigned most_rows_;
  const Program& program_;
  AtomNames names_;
  Paths paths_;
  Explanation result_;
};

}  // namespace

Why explain(const Inventory& inventory, const WhyRequest& request, Workers& workers) {
  Why why;
  DebugFiles debug_files(request.debug_files, inventory.inputs);
  std::vector<Explanation> near_misses;
  bool is_stripped = false;
  for (const Library& library : inventory.libraries) {
    if (library.image->is_object || !can_scan(library.image->cpu)) {
      why.diagnostics.push_back(
          {library.path, library.image->is_object
                             ? "it is not linked yet, so nothing keeps anything in it"
                             : fmt::format("references are not read in {} code", library.abi)});
      continue;
    }
    LibraryView view(inventory, library, workers);
    view.debug_files = &debug_files;
    const Subject subject = find_subject(view, request.name);
    is_stripped |= view.named().image->symbols.empty();
    if (!subject.is_found()) {
      for (const std::string& name : subject.candidates) {
        if (why.candidates.size() < 1000 && std::ranges::count(why.candidates, name) == 0)
          why.candidates.push_back(name);
      }
    } else if (auto explanation = Explainer(view, request.most_rows).explain(subject)) {
      (subject.is_exact ? why.explanations : near_misses).push_back(std::move(*explanation));
    }
    std::ranges::move(view.diagnostics, std::back_inserter(why.diagnostics));
  }
  if (why.explanations.empty()) why.explanations = std::move(near_misses);
  why.unused_debug_files = debug_files.unused();
  if (!why.explanations.empty()) return why;
  why.refusal = why.candidates.size() > 1
                    ? fmt::format("'{}' fits several names", request.name)
                    : fmt::format("there is no op, symbol or import '{}'", request.name);
  if (why.candidates.empty() && is_stripped)
    why.refusal += "; for a stripped library, give its symbols with --debug-file";
  return why;
}

}  // namespace tare
