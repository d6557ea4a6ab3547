#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/ml/features.h"
#include "analyzer/ml/op_id.h"
#include "analyzer/program/removable.h"
#include "analyzer/support/limits.h"

namespace tare {

struct Runtime;

// One kernel that a library offers.
struct Registration {
  OpId op;
  int first_version = 1;
  std::optional<int> last_version;  // none: open-ended
  std::string provider;             // "CPUExecutionProvider"; empty for a runtime without providers
  // Constraint name to its types in the runtime's spelling, such as {"T", {"tensor(float)"}}. An empty list
  // stands for a constraint whose types could not be read.
  std::map<std::string, std::vector<std::string>> types;

  Removable removable;
  bool is_dormant = false;  // it is in the library, which registers it only on other CPUs

  std::string kernel_class;            // as its source spells it, "Conv2DOp<CPUDevice, float>"
  std::vector<std::string> fused_ops;  // of a compiled model's function: the ops that it was made from
};

// What tells one kernel from another, in the order that reports list them.
inline auto identity(const Registration& kernel) {
  return std::tie(kernel.op, kernel.provider, kernel.first_version, kernel.last_version, kernel.types,
                  kernel.kernel_class);
}

inline CutPlan plan_cuts(const std::vector<Registration>& kernels, const std::vector<bool>& is_wanted) {
  std::vector<const Removable*> removables;
  removables.reserve(kernels.size());
  for (const Registration& kernel : kernels) removables.push_back(&kernel.removable);
  return plan_cuts(removables, is_wanted);
}

// The ML runtime found in one library.
struct Instance {
  const Runtime* definition = nullptr;
  std::optional<std::string> version;
  std::vector<Registration> registrations;  // sorted by op, provider and version
  // False if registering code was seen that could not be read, so an op may be there though not listed.
  bool complete = true;
  unsigned step_limit = default_step_limit;  // that its code is run under
  bool ran_out_of_steps = false;             // that limit is why it is not complete
  // True if the library holds much else, so that rebuilding the runtime alone cannot replace it.
  bool embedded = false;
  Features features;
  std::vector<std::string> element_types;  // where its build takes one list of them
  std::vector<uint16_t> atom_types;        // per atom, a bit for each of them that it is an instance for
  std::set<std::string> delegates;         // the backends that it registers
};

// For a run that used up its steps. Under the default limit or a higher one, that is nearly always a loop
// with nothing to do with kernels, so it counts only if the reader saw it registering some.
inline void note_run_cut_short(Instance& runtime, bool was_registering) {
  if (!was_registering && runtime.step_limit >= default_step_limit) return;
  runtime.complete = false;
  runtime.ran_out_of_steps = true;
}

}  // namespace tare
