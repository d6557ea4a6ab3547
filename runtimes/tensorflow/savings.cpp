// What `tare prune` takes out of TensorFlow Mobile and Flex besides whole ops.
#include <algorithm>

#include "advisor/savings/prune_plan.h"
#include "advisor/savings/saving_rules.h"
#include "runtimes/tensorflow/op_definitions.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

void narrow_by_types(const Library& /*library*/, const Needs& /*needs*/, const Coverage& coverage,
                     std::vector<bool>& kept) {
  for (const OpCoverage& op : coverage.ops) {
    if (op.status != OpStatus::used) continue;
    for (const size_t i : op.registrations) kept[i] = coverage.kept_by_types[i];
  }
}

void drop_op_definitions(const Library& library, const Needs& needs, PrunePlan& plan) {
  std::set<std::string> ops;
  for (const Need& need : needs.ops) ops.insert(need.op.name);
  if (ops.contains("SymbolicGradient")) return;
  // TensorFlow logs an error for a kernel of an unknown op.
  for (size_t i = 0; i < plan.is_removed.size(); ++i) {
    if (!plan.is_removed[i]) ops.insert(library.runtime->registrations[i].op.name);
  }
  std::ranges::copy(drop_definitions_but(*library.program, ops), std::back_inserter(plan.cuts));
  // These never had a kernel, whose absence would tell of theirs.
  for (const char* name : {"AccumulateNV2", "ParallelConcat"}) {
    if (!ops.contains(name))
      plan.removed_schemas.insert({library.runtime->registrations.front().op.domain, name});
  }
}

}  // namespace

const SavingRules tensorflow_savings{.can_be_pruned = true,
                                     .why_not_pruned = why_tensorflow_is_not_pruned,
                                     .has_orphans = true,
                                     .narrow_kernels = narrow_by_types,
                                     .cut_deeper = drop_op_definitions};

}  // namespace tare
