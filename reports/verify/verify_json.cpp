#include "reports/format/json.h"
#include "reports/verify/verify_report.h"

namespace tare {
namespace {

Json verified_library_json(const VerifiedLibrary& library) {
  return {{"path", library.path},
          {"abi", library.abi},
          {"bytes", library.bytes},
          {"download_bytes", library.download_bytes},
          {"emulated", library.emulated},
          {"device", text_or_null(library.device)},
          {"unknown_imports", library.unknown_imports}};
}

Json check_json(const Check& check) {
  const auto input_json = [](const Tensor& input) {
    return Json{{"name", input.name}, {"type", input.type}, {"shape", input.shape}};
  };
  return {{"model", text_or_null(check.model)},
          {"slim_model", text_or_null(check.slim_model)},
          {"signature", text_or_null(check.signature)},
          {"optimization", text_or_null(check.optimization)},
          {"api", check.is_through_jni ? "jni" : "c"},
          {"result", name_of(check.verdict)},
          {"message", text_or_null(check.message)},
          {"missing_ops", json_array(check.missing_ops, op_json)},
          {"inputs", json_array(check.inputs, input_json)},
          {"largest_difference", or_null(check.largest_difference)},
          {"original_nanoseconds", or_null(check.original_nanoseconds)},
          {"slim_nanoseconds", or_null(check.slim_nanoseconds)}};
}

Json comparison_json(const Comparison& comparison) {
  return {{"runtime", comparison.runtime},
          {"original", verified_library_json(comparison.original)},
          {"slim", verified_library_json(comparison.slim)},
          {"checks", json_array(comparison.checks, check_json)},
          {"warnings", comparison.warnings}};
}

Json timing_json(const DeviceTiming& timing) {
  return {{"model", text_or_null(timing.model)},
          {"mean_nanoseconds", or_null(timing.mean_nanoseconds)},
          {"first_nanoseconds", or_null(timing.first_nanoseconds)},
          {"load_nanoseconds", or_null(timing.load_nanoseconds)},
          {"memory_bytes", or_null(timing.memory_bytes)}};
}

Json device_comparison_json(const DeviceComparison& comparison) {
  return {{"runtime", text_or_null(comparison.runtime)},
          {"before", timing_json(comparison.before)},
          {"after", timing_json(comparison.after)}};
}

}  // namespace

std::string verify_json(const Verification& verification) {
  return json_text({{"schema_version", schema_version},
                    {"passed", verification.passed},
                    {"comparisons", json_array(verification.comparisons, comparison_json)},
                    {"device_timings", json_array(verification.device_timings, device_comparison_json)},
                    {"warnings", verification.warnings}});
}

}  // namespace tare
