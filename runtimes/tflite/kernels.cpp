#include <algorithm>
#include <map>

#include "analyzer/ml/clues.h"
#include "runtimes/tflite/cuts.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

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

}  // namespace

void read_tflite_kernels(const Program& program, Instance& runtime, Workers& /*workers*/) {
  runtime.version = version_near(
      program, exports_ending(program, {"TfLiteVersion", "_runtimeVersion", "_nativeRuntimeVersion"}));
  // 2.21 and LiteRT 2.2 were released with the number of 2.19, which has no such type.
  if (runtime.version == "2.19.0" && has_text(*program.image, {"UINT4"})) runtime.version = "2.21.0";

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

}  // namespace tare
