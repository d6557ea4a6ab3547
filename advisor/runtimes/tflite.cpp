// A TensorFlow Lite kernel is one piece of code for all its versions, so the default whitelist suits it.
#include <algorithm>

#include "advisor/missing_ops.h"
#include "advisor/neighbours.h"
#include "advisor/runtimes/policies.h"
#include "advisor/runtimes/tensorflow.h"

namespace tare {
namespace {

std::optional<Shortfall> check_op(const Runtime& runtime, const Model& /*model*/, const ModelOp& op) {
  const Kernels kernels = kernels_of(runtime, op.op);
  std::optional<Shortfall> shortfall;
  if (kernels.empty()) shortfall = {Gap::op, std::string(absent_reason)};
  for (const int version : op.versions) {
    const auto fits = [&](const Registration* kernel) { return has_version(*kernel, version); };
    if (!kernels.empty() && std::ranges::none_of(kernels, fits))
      shortfall = version_shortfall(kernels, version);
  }
  if (!shortfall || op.op.domain == "builtin") return shortfall;
  return Shortfall{op.op.domain == "flex" ? Gap::flex_op : Gap::custom_op, shortfall->reason, false};
}

bool is_supplied(const Inventory& inventory, const Library& library, Gap gap) {
  return gap == Gap::flex_op &&
         (has_flex_delegate(library) ||
          std::ranges::any_of(neighbours_of(inventory, library),
                              [](const Library* other) { return has_flex_delegate(*other); }));
}

}  // namespace

const RuntimePolicy tflite_policy{.check_op = check_op,
                                  .is_supplied = is_supplied,
                                  .model_loaders = "TfLiteModelCreate FlatBufferModel",
                                  .binding_export = "Java_org_tensorflow_lite_NativeInterpreterWrapper_"};

}  // namespace tare
