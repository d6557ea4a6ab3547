#include "advisor/needs/coverage.h"

#include <map>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/need_rules.h"
#include "advisor/needs/needs.h"

namespace tare {
namespace {

void cover_op(const Instance& runtime, const Needs& needs, OpCoverage& op, Coverage& coverage) {
  const NeedRules& rules = need_rules(runtime);
  const Need* need = needs.find(op.op);
  Kernels kernels;
  for (const size_t index : op.registrations) {
    kernels.push_back(&runtime.registrations[index]);
    const Retention retention =
        needs.known ? rules.retention_of(runtime, needs, need, *kernels.back()) : Retention::kept;
    coverage.kept_by_ops[index] = retention != Retention::dropped_by_ops;
    coverage.kept_by_types[index] = retention == Retention::kept;
  }

  if (need != nullptr) {
    op.needed_by = need->needed_by;
    op.kept_because = need->kept_because;
  } else if (needs.known && rules.why_kept != nullptr) {
    op.kept_because = rules.why_kept(runtime, needs, kernels);
  }
  const bool stays = need != nullptr || op.kept_because;
  op.status = stays ? OpStatus::used : needs.known ? OpStatus::unused : OpStatus::unknown;
}

}  // namespace

Coverage cover(const Inventory& inventory, const Library& library) {
  const Instance& runtime = *library.runtime;
  const Needs needs = find_needs(inventory, library);
  Coverage coverage{.known = needs.known,
                    .signs = find_signs(inventory, *runtime.definition, &library, needs),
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
