#include "advisor/needs/need_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "advisor/needs/missing_ops.h"

namespace tare {
Kernels kernels_of(const Instance& runtime, const OpId& op) {
  Kernels kernels;
  for (const Registration& registration : runtime.registrations) {
    if (registration.op == op) kernels.push_back(&registration);
  }
  return kernels;
}

bool has_version(const Registration& kernel, int version) {
  return version >= kernel.first_version && version <= kernel.last_version.value_or(version);
}

Mismatch version_mismatch(const Kernels& kernels, int version) {
  std::set<int> firsts;
  int last = 0;
  for (const Registration* kernel : kernels) {
    firsts.insert(kernel->first_version);
    last = std::max(last, kernel->last_version.value_or(kernel->first_version));
  }
  const int first = *firsts.begin();
  if (version > first && version < last)
    return {Gap::version, fmt::format("needs version {}, which the library lacks", version)};
  const std::string has =
      first == last ? fmt::format("only {}", first) : fmt::format("{} to {}", first, last);
  return {Gap::version, fmt::format("needs version {}; the library has {}", version, has)};
}

void add_named_ops(const Model& model, const Runtime& runtime, const Instance* /*library*/,
                   NeedTable& table) {
  for (const ModelOp& op : ops_for_runtime(model, runtime)) table.add(model, op, op.versions, true);
}

Retention keep_if_needed(const Instance& /*runtime*/, const Needs& /*needs*/, const Need* need,
                         const Registration& /*kernel*/) {
  return need != nullptr ? Retention::kept : Retention::dropped_by_ops;
}

std::optional<Mismatch> check_presence(const Instance& runtime, const Model& /*model*/, const ModelOp& op) {
  if (std::ranges::count(runtime.registrations, op.op, &Registration::op) != 0) return std::nullopt;
  return Mismatch{Gap::op, std::string(absent_reason)};
}

}  // namespace tare
