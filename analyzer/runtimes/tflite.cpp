#include <algorithm>
#include <map>

#include "analyzer/runtimes/clues.h"
#include "analyzer/runtimes/readers.h"
#include "analyzer/runtimes/tflite_cuts.h"

namespace tare {
namespace {

// The Task and Support libraries have packages of their own under the runtime's.
bool is_own_export(std::string_view name) {
  constexpr std::string_view package = "Java_org_tensorflow_lite_";
  if (!name.starts_with(package))
    return name.starts_with("TfLite") || name.starts_with("TFLite") || name.starts_with("TFL_");
  name.remove_prefix(package.size());
  return name.starts_with("nnapi_") || name.starts_with("gpu_") ||
         name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 0;
}

std::optional<Runtime> recognise(const Image& image) {
  Runtime runtime{.name = "tflite"};
  const auto note = [&](const char* feature, bool is_present) {
    if (is_present) runtime.features.insert(feature);
  };
  if (!has_text(image, {"Didn't find op for builtin opcode", "Op builtin_code out of range"}) &&
      image.find_export("TfLiteInterpreterCreate") == nullptr) {
    return std::nullopt;
  }
  note("jni", has_export_starting(image, {"Java_org_tensorflow_lite_NativeInterpreterWrapper_"}));
  note("c", image.find_export("TfLiteInterpreterCreate") != nullptr);
  note("c++",
       has_export_starting(image, {"_ZN6tflite18InterpreterBuilder", "_ZN6tflite4impl18InterpreterBuilder"}));
  runtime.embedded = runtime.features.empty() || has_foreign_export(image, is_own_export);
  note("xnnpack", has_text(image, {"TfLiteXNNPackDelegate"}));
  note("nnapi", has_text(image, {"TfLiteNnapiDelegate", "libneuralnetworks.so"}));
  note("gpu",
       has_text(image, {"TfLiteGpuDelegate "}) && has_text(image, {"clCreateContext", "#version 310 es"}));
  return runtime;
}

// A register may hold a leftover that looks like a version, but seldom at every call of the same function.
// Where calls were skipped it does, so the function is asked too.
std::map<uint64_t, unsigned> count_version_arguments(const Program& program,
                                                     const std::vector<Addition>& additions) {
  std::map<uint64_t, unsigned> counts;
  for (const Addition& addition : additions) {
    if (!addition.op || !addition.has_kernel) continue;
    const auto& [first, last] = addition.versions;
    const unsigned count = !first ? 0 : !last || *last < *first ? 1 : 2;
    unsigned& fewest = counts.try_emplace(addition.adder, count).first->second;
    fewest = std::min(fewest, count);
  }
  for (auto& [adder, count] : counts) {
    if (count == 2 && !takes_version_range(program, adder)) count = 1;
  }
  return counts;
}

void map_kernels(const Program& program, Runtime& runtime, Workers& /*workers*/) {
  runtime.version = version_near(
      program, exports_ending(program, {"TfLiteVersion", "_runtimeVersion", "_nativeRuntimeVersion"}));

  const std::vector<Addition> additions = find_additions(
      program, runtime.step_limit, [&](bool had_added) { note_run_cut_short(runtime, had_added); });
  const auto version_counts = count_version_arguments(program, additions);
  std::map<std::tuple<OpId, int, int, std::vector<Edge>>, uint32_t> distinct;
  for (const Addition& addition : additions) {
    // A function that only passes its own arguments on has neither op nor kernel.
    if (!addition.op) {
      runtime.complete &= !addition.has_kernel;
      continue;
    }
    const unsigned count = version_counts.at(addition.adder);
    const int first = count >= 1 ? addition.versions[0].value_or(1) : 1;
    const int last = count == 2 ? addition.versions[1].value_or(first) : first;
    distinct.try_emplace({*addition.op, first, last, addition.edges}, addition.resolver);
  }

  const std::map<OpId, Removable> cuts = find_tflite_cuts(program, additions);
  std::map<uint32_t, uint64_t> calls_by_resolver;
  for (const auto& [key, resolver] : distinct) ++calls_by_resolver[resolver];
  for (const auto& [key, resolver] : distinct) {
    constexpr uint64_t longest_call = 64;
    const auto& [op, first, last, edges] = key;
    Removable removable = cuts.at(op);
    removable.edges = edges;
    removable.site_bytes = std::min(program.atoms[resolver].size / calls_by_resolver[resolver], longest_call);
    runtime.registrations.push_back(
        {.op = op, .first_version = first, .last_version = last, .removable = std::move(removable)});
  }
}

}  // namespace

const RuntimeReader tflite_reader{recognise, map_kernels};

}  // namespace tare
