#include "advisor/coverage.h"

#include <map>

#include "advisor/missing_ops.h"
#include "advisor/needs.h"
#include "advisor/runtimes/policy.h"

namespace tare {
namespace {

void cover_op(const Runtime& runtime, const Needs& needs, OpCoverage& op, Coverage& coverage) {
  const RuntimePolicy& policy = policy_of(runtime.name);
  const Need* need = needs.find(op.op);
  Kernels kernels;
  for (const size_t index : op.registrations) {
    kernels.push_back(&runtime.registrations[index]);
    const Fate fate = needs.known ? policy.fate_of(runtime, needs, need, *kernels.back()) : Fate::kept;
    coverage.kept_by_ops[index] = fate != Fate::dropped_by_ops;
    coverage.kept_by_types[index] = fate == Fate::kept;
  }

  if (need != nullptr) {
    op.needed_by = need->needed_by;
    op.kept_because = need->kept_because;
  } else if (needs.known && policy.why_kept != nullptr) {
    op.kept_because = policy.why_kept(runtime, needs, kernels);
  }
  const bool stays = need != nullptr || op.kept_because;
  op.status = stays ? OpStatus::used : needs.known ? OpStatus::unused : OpStatus::unknown;
}

}  // namespace

Coverage cover(const Inventory& inventory, const Library& library) {
  const Runtime& runtime = *library.runtime;
  const Needs needs = find_needs(inventory, runtime.name, &library);
  Coverage coverage{.known = needs.known,
                    .signs = find_signs(inventory, runtime.name, &library, needs),
                    .missing = find_missing_ops(inventory, library, needs)};
  coverage.kept_by_ops.assign(runtime.registrations.size(), true);
  coverage.kept_by_types = coverage.kept_by_ops;

  std::map<OpId, std::vector<size_t>> by_op;
  for (size_t index = 0; index < runtime.registrations.size(); ++index) {
    by_op[runtime.registrations[index].op].push_back(index);
  }
  for (auto& [id, registrations] : by_op) {
    OpCoverage op{.op = id, .registrations = std::move(registrations)};
    cover_op(runtime, needs, op, coverage);
    coverage.ops.push_back(std::move(op));
  }
  return coverage;
}

}  // namespace tare
