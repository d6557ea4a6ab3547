// A TensorFlow Lite kernel is one piece of code for all its versions, so the default whitelist suits it.
#include <algorithm>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"
#include "advisor/savings/saving_rules.h"
#include "runtimes/flex/needs.h"
#include "runtimes/tflite/cases.h"
#include "runtimes/tflite/delegates.h"
#include "runtimes/tflite/exported_kernels.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

std::optional<Mismatch> check_op(const Instance& runtime, const Model& /*model*/, const ModelOp& op) {
  const Kernels kernels = kernels_of(runtime, op.op);
  std::optional<Mismatch> mismatch;
  if (kernels.empty()) mismatch = {Gap::op, std::string(absent_reason)};
  for (const int version : op.versions) {
    const auto fits = [&](const Registration* kernel) { return has_version(*kernel, version); };
    if (!kernels.empty() && std::ranges::none_of(kernels, fits))
      mismatch = version_mismatch(kernels, version);
  }
  if (!mismatch || op.op.domain == "builtin") return mismatch;
  return Mismatch{op.op.domain == "flex" ? Gap::guest_op : Gap::custom_op, mismatch->reason, false};
}

bool is_supplied(const Inventory& inventory, const Library& library, Gap gap) {
  return gap == Gap::guest_op &&
         (has_flex_delegate(library) ||
          std::ranges::any_of(neighbours_of(inventory, library),
                              [](const Library* other) { return has_flex_delegate(*other); }));
}

}  // namespace

const NeedRules tflite_needs{.check_op = check_op,
                             .is_supplied = is_supplied,
                             .model_loaders = "TfLiteModelCreate FlatBufferModel",
                             .binding_export = "Java_org_tensorflow_lite_NativeInterpreterWrapper_",
                             .sdks =
                                 {
                                     {"ML Kit",
                                      "libbarhopper libmlkit libface_detector liblanguage_id libxeno_native "
                                      "libtranslate_jni libdigitalink",
                                      "mlkit_ mlkit- models_bundled tflite_langid"},
                                     {.title = "MediaPipe",
                                      .libraries = "libmediapipe",
                                      .bundle = ".task",
                                      .api = "Java_com_google_mediapipe_"},
                                     {.title = "the Task Library", .api = "Java_org_tensorflow_lite_task_"},
                                 },
                             .op_of_export = op_of_register_function};

const SavingRules tflite_savings{
    .can_be_pruned = true,
    .cut_deeper = drop_tflite_cases,
    .optional_parts = {{feature::xnnpack, "XNNPACK", true, drop_xnnpack_delegate},
                       {feature::nnapi, "NNAPI", false, drop_nnapi_delegate},
                       {feature::gpu, "TFLite GPU delegate"}},
    .has_lever_effects = true};

}  // namespace tare
