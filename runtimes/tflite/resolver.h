#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "analyzer/ml/op_id.h"
#include "analyzer/program/program.h"
#include "analyzer/support/limits.h"

namespace tare {

// A TfLiteRegistration starts with init, free, prepare and invoke.
constexpr unsigned kernel_function_count = 4;

// One kernel that TensorFlow Lite's code adds to an op resolver.
struct Addition {
  uint64_t adder = 0;  // the function called; 0 if it was inlined
  std::optional<OpId> op;
  std::array<std::optional<int>, 2> versions;
  std::vector<Edge> edges;
  bool has_kernel = false;
  uint32_t resolver;
  uint64_t variable = 0;            // the TfLiteRegistration
  std::vector<uint64_t> functions;  // those of its four that are set
  // The resolver's own calls that lead to the adder and to the getter, with the Thumb bit. 0 where it has
  // none.
  uint64_t site = 0;
  uint64_t getter_site = 0;
};

// A call that is reached in several ways is listed once for each. `on_cut` is told of each function that ran
// out of steps, and whether it had added a kernel but not yet returned.
std::vector<Addition> find_additions(const Program& program, unsigned step_limit,
                                     const std::function<void(bool)>& on_cut = {});

// Whether this function, which adds a kernel, takes a last version as well as a first.
bool takes_version_range(const Program& program, uint64_t adder);

}  // namespace tare
