#include "analyzer/program/mark.h"

#include <algorithm>
#include <set>

#include "analyzer/cpu/target.h"
#include "analyzer/program/passes.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

// An edge goes only if all the references that make it do.
void add_edges_of_sites(const Program& program, const Parts& parts, std::span<const AddressRange> sites,
                        std::vector<Edge>& edges) {
  uint32_t done = no_atom;
  for (const AddressRange& site : sites) {
    const uint32_t from = parts.at(site.start);
    if (from == no_atom || from == done) continue;
    done = from;
    std::vector<uint32_t> lost;
    std::vector<uint32_t> kept;
    for (const Reference& reference : program.references_from(parts.range_of(from))) {
      const auto after = std::ranges::upper_bound(sites, uint64_t{reference.site}, {}, &AddressRange::start);
      const bool is_cut = after != sites.begin() && std::prev(after)->holds(reference.site) &&
                          reference.encoding != Encoding::implied;
      parts.for_each_in(reference.target, reference.reach(),
                        [&](uint32_t to) { (is_cut ? lost : kept).push_back(to); });
    }
    std::ranges::sort(kept);
    for (const uint32_t to : lost) {
      if (!std::ranges::binary_search(kept, to)) edges.push_back({from, to});
    }
  }
}

std::vector<uint32_t> root_parts(const Program& program, std::span<const Cut> cuts, Goal goal) {
  const Parts parts(program, goal);
  std::vector<uint32_t> roots;
  const auto add = [&](uint32_t part) { roots.push_back(part); };
  std::vector<bool> is_dropped_export(program.image->dynamic_symbols.size());
  std::vector<bool> is_omitted(parts.count());
  std::set<uint64_t> dropped_slots;
  bool keeps_orphans = true;
  for (const Cut& cut : cuts) {
    keeps_orphans &= !std::holds_alternative<DropOrphans>(cut);
    if (const auto* symbol = std::get_if<DropExport>(&cut)) is_dropped_export.at(symbol->symbol) = true;
    if (const auto* initialiser = std::get_if<DropInitialiser>(&cut)) dropped_slots.insert(initialiser->slot);
    if (const auto* omitted = std::get_if<OmitAtom>(&cut); omitted != nullptr && goal != Goal::rewrite)
      is_omitted[omitted->atom] = true;
    if (const auto* keep = std::get_if<Keep>(&cut)) parts.for_each_in(keep->address, 1, add);
    if (const auto* redirect = std::get_if<RedirectSlot>(&cut)) parts.for_each_in(redirect->target, 1, add);
  }
  for (const Root& root : program.roots) {
    const bool is_export = root.kind == Root::Kind::exported;
    // Which initialisers a rebuild would keep is among the guesses.
    if (is_export ? is_dropped_export[root.site]
                  : goal == Goal::predict_rebuild || dropped_slots.contains(root.site)) {
      continue;
    }
    const uint64_t size = is_export ? program.image->dynamic_symbols[root.site].size : 1;
    parts.for_each_in(root.target, size, [&](uint32_t part) {
      if (!is_omitted[part]) add(part);
    });
  }
  if (goal == Goal::predict_rebuild) std::ranges::for_each(program.guessed_roots, add);
  for (uint32_t object = 0; goal == Goal::rewrite && object < program.objects.size(); ++object) {
    if (program.objects[object].is_pinned || (keeps_orphans && program.objects[object].is_orphan))
      add(object);
  }
  return roots;
}

}  // namespace

std::vector<AddressRange> cut_sites(const Program& program, std::span<const Cut> cuts) {
  const Image& image = *program.image;
  std::vector<AddressRange> sites;
  for (const Cut& cut : cuts) {
    if (const auto* call = std::get_if<SkipCall>(&cut)) {
      const uint64_t start = image.code_address(call->site);
      sites.push_back({start, start + program.target->skip_call(image.bytes_at(start), call->site).size()});
    } else if (const auto* redirect = std::get_if<RedirectSlot>(&cut)) {
      sites.push_back({redirect->slot, redirect->slot + 1});
    } else if (const auto* patch = std::get_if<Overwrite>(&cut)) {
      sites.push_back({patch->address, patch->address + patch->code.size()});
    } else if (const auto* dropped = std::get_if<DropCode>(&cut)) {
      sites.push_back(dropped->range);
    } else if (const auto* initialiser = std::get_if<DropInitialiser>(&cut)) {
      sites.push_back({initialiser->slot, initialiser->slot + 1});
    }
  }
  std::vector<AddressRange> apart;
  for (const AddressRange& site : sorted_set(std::move(sites))) {
    if (apart.empty() || site.start >= apart.back().end) apart.push_back(site);
    apart.back().end = std::max(apart.back().end, site.end);
  }
  return apart;
}

Liveness::Liveness(const Program& program, std::span<const Cut> cuts, Goal goal)
    : parts_(program, goal),
      uses_(goal == Goal::rewrite ? &program.object_uses : &program.uses),
      guessed_uses_(goal == Goal::predict_rebuild ? &program.guessed_uses : nullptr),
      marks_(parts_.count()) {
  add_edges_of_sites(program, parts_, cut_sites(program, cuts), cut_);
  for (const Cut& cut : cuts) {
    if (const auto* ignored = std::get_if<IgnoreAddress>(&cut))
      cut_.push_back({parts_.at(ignored->function), parts_.at(ignored->address)});
    if (goal == Goal::rewrite) continue;
    if (const auto* edge = std::get_if<OmitEdge>(&cut)) cut_.push_back(edge->edge);
    if (const auto* atom = std::get_if<OmitAtom>(&cut)) marks_[atom->atom] |= omitted;
  }
  std::ranges::sort(cut_);
  for (const Edge& edge : cut_) {
    if (edge.from != no_atom) marks_[edge.from] |= has_cut;
  }
}

std::vector<uint32_t> Liveness::add(std::span<const uint32_t> parts) {
  std::vector<uint32_t> added;
  const auto reach = [&](uint32_t part) {
    if (contains(part)) return;
    marks_[part] |= live;
    added.push_back(part);
  };
  for (const uint32_t part : parts) reach(part);
  for (size_t next = 0; next < added.size();) {
    // The lists lie all over memory, and waiting for them is most of the work.
    constexpr size_t ahead = 8;
    if (next + 2 * ahead < added.size()) {
      __builtin_prefetch(&uses_->starts[added[next + 2 * ahead]]);
      if (guessed_uses_ != nullptr) __builtin_prefetch(&guessed_uses_->starts[added[next + 2 * ahead]]);
      __builtin_prefetch((*uses_)[added[next + ahead]].data());
    }
    const uint32_t from = added[next++];
    const bool may_be_cut = (marks_[from] & has_cut) != 0;
    for (const uint32_t to : (*uses_)[from]) {
      if ((marks_[to] & (live | omitted)) != 0) continue;
      if (!may_be_cut || !std::ranges::binary_search(cut_, Edge{from, to})) reach(to);
    }
    if (guessed_uses_ != nullptr) std::ranges::for_each((*guessed_uses_)[from], reach);
  }
  return added;
}

std::vector<uint32_t> Liveness::beyond(std::span<const uint32_t> parts) {
  std::vector<uint32_t> added = add(parts);
  for (const uint32_t part : added) marks_[part] &= ~live;
  return added;
}

bool Liveness::is_dead(uint64_t address, uint64_t size) const {
  bool has_live_part = false;
  parts_.for_each_in(address, size, [&](uint32_t part) { has_live_part |= contains(part); });
  return !has_live_part;
}

Liveness mark(const Program& program, std::span<const Cut> cuts, Goal goal) {
  Liveness liveness(program, cuts, goal);
  liveness.add(root_parts(program, cuts, goal));
  return liveness;
}

std::vector<Cut> drop_exports_but(const Program& program, std::span<const uint32_t> atoms) {
  std::vector<bool> stays(program.atoms.size());
  for (const uint32_t atom : atoms) stays[atom] = true;
  std::vector<Cut> cuts;
  for (const Root& root : program.roots) {
    if (root.kind == Root::Kind::exported && !stays[program.atom_at(root.target)])
      cuts.emplace_back(DropExport{static_cast<uint32_t>(root.site)});
  }
  return cuts;
}

}  // namespace tare
