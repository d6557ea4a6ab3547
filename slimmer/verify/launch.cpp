// The other half of slimmer/runner: main.c reads these arguments.
#include "slimmer/verify/launch.h"

#include <algorithm>

#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/device.h"
#include "slimmer/verify/place_files.h"
#include "slimmer/verify/read_run.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

// Gives the path at which the runner finds a file or folder.
using Placer = std::function<std::string(const fs::path&)>;

std::vector<std::string> job_arguments(const LibraryFile& library, const Job& job, const fs::path& scratch,
                                       const Placer& place) {
  std::vector<std::string> words = {place(scratch / "records"), job.runtime->name, place(library.path),
                                    job.model.empty() ? "" : place(job.model)};
  const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  add({"system", library.android ? "android" : "linux"});
  if (!library.partner.empty()) add({"partner", place(library.partner)});
  if (!library.spares.empty()) add({"spares", place(library.spares / "")});
  add({"threads", std::to_string(job.threads)});
  add({"seed", std::to_string(job.seed)});
  add({"timed-runs", std::to_string(job.timed_runs)});
  add({"dynamic-size", std::to_string(job.dynamic_size)});
  add({"signatures", job.signatures ? "1" : "0"});
  if (job.records_inputs) add({"record-inputs", "1"});
  if (job.level) add({"level", std::to_string(*job.level)});
  if (!job.save_to.empty()) add({"save-to", place(job.save_to)});
  for (const auto& [key, value] : job.settings) add({"setting", key, value});
  for (const fs::path& probe : job.probes) add({"probe", place(probe)});
  for (const GivenInput& input : job.inputs) {
    const fs::path file = input.array ? scratch / fmt::format("input-{}", words.size()) : fs::path();
    if (input.array) write_file(file, input.array->data.bytes);
    add({"input", input.name, input.shape ? shape_text(*input.shape) : "",
         input.array ? input.array->type : "", input.array ? place(file) : "", input.fill});
  }
  return words;
}

// Returns the folders there that hold libraries.
std::vector<std::string> push_job(Device& device, const LibraryFile& library, const Job& job) {
  std::vector<fs::path> files;
  for (const fs::path& root : {library.path, library.partner}) {
    if (!root.empty()) std::ranges::copy(files_loaded_with(fs::absolute(root)), std::back_inserter(files));
  }
  std::error_code absent;
  for (const auto& spare : fs::directory_iterator(library.spares, absent)) files.push_back(spare.path());
  std::vector<std::string> folders;
  for (const fs::path& file : files) {
    if (!fs::is_regular_file(file, absent)) continue;
    device.push(file.parent_path(), file.filename());
    if (std::ranges::count(folders, device.folder_for(file.parent_path())) == 0)
      folders.push_back(device.folder_for(file.parent_path()));
  }
  if (!job.model.empty()) device.push(fs::absolute(job.model).parent_path(), job.model.filename());
  for (const std::string& name : job.weight_files) {
    const fs::path folder = fs::absolute(job.model).parent_path();
    if (fs::is_regular_file(folder / name, absent) && lies_within(folder / name, folder))
      device.push(folder, fs::path(name).lexically_normal());
  }
  device.push_all(job.probes);
  return folders;
}

// The command goes there as a script, since adb limits its length. An old adb does not pass on an exit code,
// and mixes both streams, so the script ends by printing that code.
Run launch_on_device(const LibraryFile& library, const Job& job, const fs::path& scratch) {
  Device& device = *job.device;
  try {
    write_file(scratch / "runner", runner_program("android-" + library.abi));
  } catch (const Error&) {
    return {Ending::no_emulator,
            "this tare was built without Clang and lld, so it has no runner for a device"};
  }
  const auto reserved = device.reserve();
  const auto place = [&](const fs::path& path) {
    if (path.parent_path() == scratch && fs::exists(path)) return device.push(scratch, path.filename());
    return device.folder_for(fs::absolute(path).parent_path()) + "/" + path.filename().string();
  };
  std::string script = fmt::format(
      "cd {0} && chmod 700 {1} && : >records && HOME={0} TMPDIR={0} LD_LIBRARY_PATH={2}",
      device.folder_for(scratch), place(scratch / "runner"), join(push_job(device, library, job), ":"));
  for (const Runtime* each : runnable_runtimes()) {
    for (const auto& [name, value] : each->runner->environment)
      script += fmt::format(" {}={}", name, shell_word(value));
  }
  script += " ./runner";
  for (const std::string& word : job_arguments(library, job, scratch, place))
    script += " " + shell_word(word);
  constexpr std::string_view mark = "tare-exit-code ";
  write_file(scratch / "run.sh",
             fmt::format("{} timeout {} 2>&1\necho {}$?\n", script, job.timeout.count(), mark));
  constexpr std::chrono::seconds slack(30);
  ProcessResult result = device.shell("sh " + place(scratch / "run.sh"), job.timeout + slack);
  const size_t at = result.out.rfind(mark);
  if (at == std::string::npos && !result.timed_out)
    throw Error("the device went away during a run: {}", trim(result.err));
  if (at != std::string::npos) {
    constexpr int killed = 128;
    constexpr int alarm_signal = 14;
    result.exit_code = whole_number<int>(trim(result.out.substr(at + mark.size()))).value_or(-1);
    result.signal = std::max(result.exit_code - killed, 0);
    result.timed_out = result.signal == alarm_signal;
    result.err = result.out.substr(0, at);
  }
  device.pull(place(scratch / "records"), scratch / "records");
  device.shell("rm -rf " + device.folder_for(scratch));
  Run run = read_run(result, scratch / "records");
  run.device = device.title();
  return run;
}

}  // namespace

Run launch(const LibraryFile& library, const Job& job) {
  const TemporaryDirectory scratch;
  if (job.device != nullptr && library.android && std::ranges::count(job.device->abis(), library.abi) != 0)
    return launch_on_device(library, job, scratch.path());
  Machine machine = prepare_machine(library, job.sysroots, job.old_cpu, scratch.path());
  if (!machine.obstacle.empty()) return {Ending::no_emulator, machine.obstacle, machine.emulated};
  Process& process = machine.runner;
  const auto place = [](const fs::path& path) { return fs::absolute(path).string(); };
  std::ranges::move(job_arguments(library, job, scratch.path(), place),
                    std::back_inserter(process.arguments));
  Run run = run_and_read(std::move(process), job, scratch.path());
  run.emulated = machine.emulated;
  return run;
}

Run run_and_read(Process process, const Job& job, const fs::path& scratch) {
  const fs::path records = scratch / "records";
  write_file(records, "");
  for (const Runtime* each : runnable_runtimes())
    process.environment.insert(each->runner->environment.begin(), each->runner->environment.end());
  process.environment["HOME"] = scratch.string();
  process.directory = scratch;
  process.timeout = job.timeout;
  return read_run(run_process(process), records);
}

}  // namespace tare
