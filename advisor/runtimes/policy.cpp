#include "advisor/runtimes/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "advisor/missing_ops.h"
#include "advisor/runtimes/policies.h"

namespace tare {
namespace {

constexpr std::pair<std::string_view, const RuntimePolicy*> policies[] = {
    {"tflite", &tflite_policy},
    {"onnxruntime", &onnxruntime_policy},
    {"tensorflow", &tensorflow_policy},
    {"flex", &flex_policy},
    {"nd4j", &nd4j_policy},
    {"executorch", &executorch_policy},
    {"tvm", &tvm_policy},
};

}  // namespace

const RuntimePolicy& policy_of(std::string_view runtime) {
  static constexpr RuntimePolicy defaults;
  for (const auto& [name, policy] : policies) {
    if (name == runtime) return *policy;
  }
  return defaults;
}

Kernels kernels_of(const Runtime& runtime, const OpId& op) {
  Kernels kernels;
  for (const Registration& registration : runtime.registrations) {
    if (registration.op == op) kernels.push_back(&registration);
  }
  return kernels;
}

bool has_version(const Registration& kernel, int version) {
  return version >= kernel.first_version && version <= kernel.last_version.value_or(version);
}

Shortfall version_shortfall(const Kernels& kernels, int version) {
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

void add_named_ops(const Model& model, std::string_view runtime, const Runtime* /*library*/,
                   NeedTable& table) {
  for (const ModelOp& op : ops_for_runtime(model, runtime)) table.add(model, op, op.versions, true);
}

Fate keep_if_needed(const Runtime& /*runtime*/, const Needs& /*needs*/, const Need* need,
                    const Registration& /*kernel*/) {
  return need != nullptr ? Fate::kept : Fate::dropped_by_ops;
}

std::optional<Shortfall> check_presence(const Runtime& runtime, const Model& /*model*/, const ModelOp& op) {
  if (std::ranges::count(runtime.registrations, op.op, &Registration::op) != 0) return std::nullopt;
  return Shortfall{Gap::op, std::string(absent_reason)};
}

}  // namespace tare
