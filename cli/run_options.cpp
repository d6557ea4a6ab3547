#include "cli/run_options.h"

#include "cli/print.h"

namespace tare {

void add_run_options(Command& command, Job& job, InputOptions& inputs) {
  command.option("--input", inputs.values,
                 "A model's input: NAME=FILE.npy, or NAME=VALUE for every element; may be repeated");
  command.option("--shape", inputs.shapes, "The shape of a model's input: NAME=1,3,48,320; may be repeated");
  command.option("--threads", job.threads, "Threads that run a model; the default is 2");
  command.restrict_to_range("--threads", 1, 1024);
  command.flag("--old-cpu", job.old_cpu, "Run models on an emulated CPU with few extensions");
  command.option("--sysroot", job.sysroots, "The root of the Linux system that a library was built for");
}

void announce_run(const std::string& step) {
  tell("Checking " + step);
}

}  // namespace tare
