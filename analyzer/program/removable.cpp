#include "analyzer/program/removable.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analyzer/cpu/target.h"
#include "analyzer/program/program.h"
#include "analyzer/support/sorted_set.h"

namespace tare {

CutPlan plan_cuts(std::span<const Removable* const> removables, const std::vector<bool>& is_wanted) {
  CutPlan plan{std::vector<bool>(removables.size(), true)};
  std::set<Cut> held;
  const auto is_held = [&](const Cut& cut) { return held.contains(cut); };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (size_t i = 0; i < removables.size(); ++i) {
      const Removable& each = *removables[i];
      const bool stays = is_wanted[i] || each.cuts.empty() || std::ranges::any_of(each.cuts, is_held);
      if (!stays || !plan.is_removed[i]) continue;
      plan.is_removed[i] = false;
      has_changed = true;
      held.insert(each.cuts.begin(), each.cuts.end());
      held.insert(each.follow_ups.begin(), each.follow_ups.end());
      for (const uint64_t address : each.needs) plan.cuts.emplace_back(Keep{address});
    }
  }
  for (size_t i = 0; i < removables.size(); ++i) {
    if (!plan.is_removed[i]) continue;
    std::ranges::copy(removables[i]->cuts, std::back_inserter(plan.cuts));
    std::ranges::remove_copy_if(removables[i]->follow_ups, std::back_inserter(plan.cuts), is_held);
  }
  plan.cuts = sorted_set(std::move(plan.cuts));
  return plan;
}

std::vector<Cut> replace_function(const Program& program, uint64_t entry, const std::string& code) {
  const uint32_t atom = program.function_at(entry);
  if (atom == no_atom) return {};
  AddressRange body = program.range_of(atom);
  // One of ARM's records may cover several functions.
  const auto bounded = std::ranges::lower_bound(program.functions, body.start, {}, &AddressRange::start);
  if (!program.target->has_arm_unwind_tables) {
    if (bounded == program.functions.end() || bounded->start != body.start) return {};
    body = *bounded;
  }
  if (code.empty() || code.size() > body.end - body.start) return {};
  return {Overwrite{body.start, code}, DropCode{{body.start + code.size(), body.end}}};
}

std::vector<Cut> return_constant(const Program& program, uint64_t entry, uint8_t value) {
  return replace_function(program, entry, program.target->return_constant(entry, value));
}

}  // namespace tare
