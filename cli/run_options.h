// How `verify` and `prune` run a model.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "slimmer/verify/launch.h"

namespace tare {

// For parse_given_inputs().
struct InputOptions {
  std::vector<std::string> values;
  std::vector<std::string> shapes;
};

void add_run_options(Command& command, Job& job, InputOptions& inputs);

// Tells on stderr which model is about to run.
void announce_run(const std::string& step);

}  // namespace tare
