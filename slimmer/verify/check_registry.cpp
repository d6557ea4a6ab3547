#include "slimmer/verify/check_registry.h"

#include <fmt/core.h>

#include "analyzer/support/output.h"
#include "slimmer/verify/check_model.h"
#include "slimmer/verify/probe_models.h"

namespace tare {
namespace {

// A probe that brings the original down says nothing, and is taken out of `probes` and `job`.
Run probe_original(const LibraryFile& file, std::vector<ProbeModel>& probes, Job& job) {
  constexpr int most_crashes = 8;
  Run run = launch(file, job);
  for (int crashes = 0; crashes < most_crashes && run.ending == Ending::failed && !run.answers.empty() &&
                        run.answers.size() < probes.size();
       ++crashes) {
    probes.erase(probes.begin() + std::ssize(run.answers));
    job.probes.erase(job.probes.begin() + std::ssize(run.answers));
    run = launch(file, job);
  }
  return run;
}

}  // namespace

RegistryCheck check_registry(const Library& original, const LibraryFile& original_file,
                             const LibraryFile& pruned_file, const std::vector<bool>& is_removed, Job job) {
  const Runtime& runtime = *original.runtime;
  const TemporaryDirectory scratch;
  std::vector<ProbeModel> probes = probe_models(original);
  job.runtime = runtime.name;
  job.level = OrtLevel::disabled;
  job.threads = 1;
  for (const ProbeModel& probe : probes) {
    job.probes.push_back(scratch.path() / std::to_string(probe.registration));
    write_file(job.probes.back(), probe.content);
  }
  const Run expected = probe_original(original_file, probes, job);
  if (expected.ending != Ending::done)
    return {.obstacle = obstacle_in(expected),
            .message = (expected.ending == Ending::failed ? "the original library " : "") + expected.message};

  const Run actual = launch(pruned_file, job);
  if (actual.ending != Ending::done)
    return {.verdict = Verdict::failed, .message = "the pruned library " + actual.message};
  for (size_t i = 0; i < probes.size(); ++i) {
    const std::string op = display_name(runtime.registrations[probes[i].registration].op);
    const ProbeAnswer& before = expected.answers.at(i);
    const ProbeAnswer& after = actual.answers.at(i);
    if (is_removed[probes[i].registration]) {
      // ONNX Runtime may put other ops in the place of one that has no kernel.
      if (after.is_accepted && runtime.name == "tflite")
        return {.verdict = Verdict::failed,
                .message = fmt::format("the pruned library still accepts {}", op)};
    } else if (after.is_accepted != before.is_accepted || after.message != before.message) {
      return {.verdict = Verdict::failed,
              .message = fmt::format("the pruned library does not take {} as the original does: {}", op,
                                     after.message)};
    }
  }
  return {.verdict = Verdict::identical, .probed_ops = probes.size()};
}

}  // namespace tare
