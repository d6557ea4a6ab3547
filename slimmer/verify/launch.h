#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "slimmer/verify/given_inputs.h"
#include "slimmer/verify/machine.h"

namespace tare {

class Device;
struct Runtime;

// One model, to load on one library.
struct Job {
  const Runtime* runtime = nullptr;
  std::filesystem::path model;  // empty: the library is only loaded, and given the `probes`
  std::vector<std::string> sysroots;
  std::chrono::seconds timeout{300};
  bool old_cpu = false;  // run under an emulator of one
  unsigned threads = 1;
  unsigned seed = 0;
  unsigned timed_runs = 0;
  int dynamic_size = 1;  // for an open axis, other than the batch, that `inputs` does not size
  std::vector<GivenInput> inputs;
  bool signatures = false;   // use the signature API
  std::optional<int> level;  // of the runtime's optimiser; none for its default
  std::vector<std::pair<std::string, std::string>> settings;  // of its session
  std::filesystem::path save_to;              // write the optimised model here, and do not run it
  std::vector<std::filesystem::path> probes;  // small models that are loaded in turn, and never run
  Device* device = nullptr;                   // that runs Android's libraries of its ABIs
  std::vector<std::string> weight_files;      // beside the model
  bool records_inputs = false;                // their values too, for launch_java()
};

struct GraphRun {
  std::string signature;       // empty for a model's only graph
  std::vector<Tensor> inputs;  // without data
  std::vector<Tensor> outputs;
  std::optional<uint64_t> fastest_nanoseconds;
};

// What a library made of one probe.
struct ProbeAnswer {
  bool is_accepted = false;
  std::string message;
};

enum class Ending {
  done,
  failed,       // the library refused, crashed or hung
  no_emulator,  // this machine cannot run its ABI
  not_run,      // the runner gave up
};

struct Run {
  Ending ending = Ending::not_run;
  std::string message;  // unless done: "crashed while loading the model: ..."
  bool emulated = false;
  std::string device;                     // its title, if it ran on one
  bool may_fit_other_size = false;        // it refused an input whose shape came from Job::dynamic_size
  std::string version;                    // the runtime's own word
  std::set<std::string> unknown_imports;  // to the Android shim
  std::set<std::string> foreign_imports;  // those of them that do not look like a C library's
  std::vector<GraphRun> graphs;
  std::vector<ProbeAnswer> answers;  // in the probes' order, as far as it got
  Blob records;                      // all that the runner wrote
};

// Does the job in a child process, in a temporary folder, with telemetry off. Throws Error if that folder
// cannot be written.
Run launch(const LibraryFile& library, const Job& job);

// The rest of that, for any program that writes the runner's records to the file `records` in `scratch`.
Run run_and_read(Process process, const Job& job, const std::filesystem::path& scratch);

}  // namespace tare
