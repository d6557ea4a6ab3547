#include "advisor/savings/prune_plan.h"

#include "advisor/needs/need_rules.h"
#include "advisor/savings/demangler.h"
#include "advisor/savings/live_exports.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/program/movable_code.h"
#include "analyzer/support/error.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

std::vector<bool> kept_by_prune(const Library& library, const Needs& needs, const Coverage& coverage) {
  const std::vector<Registration>& kernels = library.runtime->registrations;
  const auto survives = saving_rules(library).survives_pruning;
  std::vector<bool> kept(kernels.size(), true);
  for (const OpCoverage& op : coverage.ops) {
    if (op.status != OpStatus::unused) continue;
    for (const size_t index : op.registrations) kept[index] = survives != nullptr && survives(kernels[index]);
  }
  if (const auto narrow = saving_rules(library).narrow_kernels) narrow(library, needs, coverage, kept);
  return kept;
}

void drop_parts(const Library& library, const Features& drop, PrunePlan& plan) {
  for (const std::string& name : drop.names) {
    if (!library.runtime->features.contains({name})) continue;
    const std::vector<PartSwitch>& parts = saving_rules(library).optional_parts;
    const auto part =
        std::ranges::find(parts, name, [](const PartSwitch& each) { return each.feature.name; });
    const bool is_dropped = part != parts.end() && part->drop != nullptr && part->drop(library, plan);
    (is_dropped ? plan.dropped_parts : plan.stuck_parts).insert(Feature{name});
  }
}

bool exports_kernels(const Library& library) {
  const auto op_of_export = need_rules(*library.runtime).op_of_export;
  return op_of_export != nullptr && std::ranges::any_of(library.exports, [&](const std::string& symbol) {
           return op_of_export(*library.runtime, symbol).has_value();
         });
}

// That takes the same trust in the references as moving the code does, and so the same checks.
void drop_orphans(const Program& program, PrunePlan& plan) try {
  plan.cuts.emplace_back(DropOrphans{});
  find_movable_code(program, mark(program, plan.cuts, Goal::rewrite), plan.cuts);
} catch (const Error&) {
  plan.cuts.pop_back();
}

}  // namespace

bool can_drop_part(const Library& library, const std::string& name) {
  Features drop;
  drop.insert(Feature{name});
  PrunePlan plan{.is_removed = std::vector<bool>(library.runtime->registrations.size())};
  drop_parts(library, drop, plan);
  return plan.stuck_parts.empty();
}

PrunePlan plan_pruning(const Inventory& inventory, const Library& library, const Needs& needs,
                       const Coverage& coverage, const Features& drop) {
  const std::vector<Registration>& kernels = library.runtime->registrations;
  const std::vector<bool> kept = kept_by_prune(library, needs, coverage);
  CutPlan unregistered = plan_cuts(kernels, kept);
  PrunePlan plan{.is_removed = std::move(unregistered.is_removed), .cuts = std::move(unregistered.cuts)};
  drop_parts(library, drop, plan);
  for (const OpCoverage& op : coverage.ops) {
    if (op.status != OpStatus::unused) plan.needed_ops.insert(op.op);
  }
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (!kept[i] && !plan.is_removed[i] && !plan.needed_ops.contains(kernels[i].op))
      plan.stuck_ops.insert(kernels[i].op);
  }
  const auto cut_deeper = saving_rules(library).cut_deeper;
  if (!plan.changes_anything()) return plan;
  if (cut_deeper != nullptr) cut_deeper(library, needs, plan);
  std::ranges::copy(drop_demangler(*library.program), std::back_inserter(plan.cuts));
  if (saving_rules(library).has_orphans || exports_kernels(library)) {
    std::ranges::copy(drop_unused_exports(inventory, library), std::back_inserter(plan.cuts));
    drop_orphans(*library.program, plan);
  }
  plan.cuts = sorted_set(std::move(plan.cuts));
  return plan;
}

}  // namespace tare
