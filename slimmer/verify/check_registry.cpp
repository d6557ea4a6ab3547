#include "slimmer/verify/check_registry.h"

#include <fmt/core.h>

#include <map>
#include "analyzer/output/output.h"
#include "slimmer/verify/check_model.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

struct ProbeModel {
  size_t registration = 0;  // index into Instance::registrations
  std::string content;
};

// At most one for each op, from the newest of its kernels that has one.
std::vector<ProbeModel> probe_models(const Library& library) {
  std::map<OpId, ProbeModel> newest;
  const std::vector<Registration>& kernels = library.runtime->registrations;
  const auto probe_model = library.runtime->definition->runner->probe_model;
  for (size_t i = 0; probe_model != nullptr && i < kernels.size(); ++i) {
    std::string content = probe_model(library, kernels[i]);
    if (!content.empty()) newest[kernels[i].op] = {i, std::move(content)};
  }
  std::vector<ProbeModel> probes;
  probes.reserve(newest.size());
  for (auto& [op, probe] : newest) probes.push_back(std::move(probe));
  return probes;
}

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
  const Instance& runtime = *original.runtime;
  const TemporaryDirectory scratch;
  std::vector<ProbeModel> probes = probe_models(original);
  job.runtime = runtime.definition;
  const Runner& runner = *job.runtime->runner;
  if (!runner.levels.empty()) job.level = runner.levels.back().value;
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
      if (after.is_accepted && !runner.may_expand_ops)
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
