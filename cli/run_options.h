// How `verify` and `prune` run a model.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "slimmer/verify/launch.h"

namespace tare {

// What has yet to be parsed into a Job.
struct RunOptions {
  std::vector<std::string> values;
  std::vector<std::string> shapes;
  unsigned timeout = Job().timeout.count();
};

void add_run_options(Command& command, Job& job, RunOptions& options);

// Throws Error for bad usage.
void apply_run_options(const RunOptions& options, Job& job);

// Tells on stderr which model is about to run.
void announce_run(const std::string& step);

}  // namespace tare
