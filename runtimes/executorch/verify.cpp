// Tells runner.c each method of a program, and what it takes.
#include <fmt/core.h>

#include <bit>

#include "analyzer/ml/flat_table.h"
#include "runtimes/executorch/runtime.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

// "tensor TYPE RANK SIZE... AXIS...", with the axes in their order in memory. Any other input must be what
// it was as the model was exported: "value TAG BITS", with the tag of the runtime's EValue.
std::string describe_input(const FlatTable& value) {
  enum Kind : uint8_t { null_kind = 1, int_kind, bool_kind, double_kind, tensor_kind };  // as in program.fbs
  enum Slot { kind = 0, table = 1, content = 0, sizes = 2, axis_order = 3 };
  const FlatTable input = value.table(table);
  switch (value.scalar<uint8_t>(kind)) {
    case null_kind: return "value 0 0";
    case double_kind: return fmt::format("value 3 {}", std::bit_cast<int64_t>(input.scalar<double>(content)));
    case int_kind: return fmt::format("value 4 {}", input.scalar<int64_t>(content));
    case bool_kind: return fmt::format("value 5 {}", input.scalar<uint8_t>(content));
    case tensor_kind: break;
    default: return "other";
  }
  const std::vector<int32_t> shape = input.scalars<int32_t>(sizes);
  std::string text = fmt::format("tensor {} {}", input.scalar<uint8_t>(content), shape.size());
  for (const int32_t size : shape) text += fmt::format(" {}", size);
  for (const uint8_t axis : input.scalars<uint8_t>(axis_order)) text += fmt::format(" {}", axis);
  return text;
}

void add_methods(const Model& model, Job& job) {
  enum Slot { plans = 1, name = 0, values = 2, inputs = 3 };
  FlatBuffer buffer(model.file.bytes);
  for (const FlatTable& plan : buffer.root().tables(plans)) {
    job.settings.emplace_back("method", plan.string(name));
    const std::vector<FlatTable> all = plan.tables(values);
    for (const uint32_t index : plan.scalars<uint32_t>(inputs))
      job.settings.emplace_back("takes", index < all.size() ? describe_input(all[index]) : "other");
  }
}

}  // namespace

const Runner executorch_runner{.entry_point =
                                   "_ZN10executorch9extension6module6Module7executeERKNSt6__ndk112basic_"
                                   "stringIcNS3_11char_traitsIcEENS3_"
                                   "9allocatorIcEEEERKNS3_6vectorINS_7runtime6EValueENS7_ISE_EEEE",
                               .api_title = "C++ Module API",
                               .add_settings = add_methods};

}  // namespace tare
