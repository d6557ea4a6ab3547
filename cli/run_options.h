// How `verify` and `prune` run a model.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "slimmer/verify/device.h"
#include "slimmer/verify/launch.h"

namespace tare {

// What has yet to be parsed into a Job.
struct RunOptions {
  std::vector<std::string> values;
  std::vector<std::string> shapes;
  std::optional<std::string> device;  // its serial, which may be empty
  unsigned timeout = Job().timeout.count();
};

void add_run_options(Command& command, Job& job, RunOptions& options);

// Returns the device, if one was asked for, which must outlive the job. Throws Error for bad usage.
[[nodiscard]] std::unique_ptr<Device> apply_run_options(const RunOptions& options, Job& job);

// Only Linux runs a library by itself, so elsewhere the one device that is connected serves unasked.
std::unique_ptr<Device> use_any_device(Job& job);

// Unless `abis` are given, limits them to those that the device runs.
void keep_to_abis_of(const Device* device, std::vector<std::string>& abis);

// Tells on stderr which model is about to run.
void announce_run(const std::string& step);

}  // namespace tare
