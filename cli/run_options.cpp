#include "cli/run_options.h"

#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/text.h"
#include "cli/print.h"

namespace tare {

void add_run_options(Command& command, Job& job, RunOptions& options) {
  command.option("--input", options.values,
                 "A model's input: NAME=FILE.npy, or NAME=VALUE for every element; may be repeated");
  command.option("--shape", options.shapes, "The shape of a model's input: NAME=1,3,48,320; may be repeated");
  command.option("--threads", job.threads, "Threads that run a model; the default is 2");
  command.restrict_to_range("--threads", 1, 1024);
  command.flag_with_optional_value(
      "--device", options.device,
      "Run the models on a phone or an emulator, through adb; name its serial if there are several");
  command.flag("--old-cpu", job.old_cpu, "Run models on an emulated CPU with few extensions");
  command.option("--sysroot", job.sysroots, "The root of the Linux system that a library was built for");
  command.option("--timeout", options.timeout, "Seconds until a model counts as hung; the default is 300");
}

std::unique_ptr<Device> apply_run_options(const RunOptions& options, Job& job) {
  if (options.timeout == 0) throw Error("--timeout must be at least 1");
  job.timeout = std::chrono::seconds(options.timeout);
  job.inputs = parse_given_inputs(options.values, options.shapes);
  if (!options.device) return nullptr;
  if (job.old_cpu) throw Error("--old-cpu is an emulated CPU, so it does not go with --device");
  auto device = std::make_unique<Device>(*options.device);
  job.device = device.get();
  return device;
}

std::unique_ptr<Device> use_any_device(Job& job) {
  if (host_system == HostSystem::gnu_linux) return nullptr;
  try {
    auto device = std::make_unique<Device>("");
    job.device = device.get();
    return device;
  } catch (const Error& error) {
    tell(fmt::format("No device is used: {}", error.what()));
    return nullptr;
  }
}

void keep_to_abis_of(const Device* device, std::vector<std::string>& abis) {
  if (device == nullptr || !abis.empty()) return;
  abis = device->abis();
  tell(fmt::format("{} runs {}; libraries of other ABIs are left alone", device->title(), join(abis, ", ")));
}

void announce_run(const std::string& step) {
  tell("Checking " + step);
}

}  // namespace tare
