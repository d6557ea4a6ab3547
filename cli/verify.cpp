#include "slimmer/verify/verify.h"

#include <algorithm>

#include <llvm/ADT/StringRef.h>
#include "analyzer/support/error.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/run_options.h"
#include "cli/shared_options.h"
#include "reports/verify/verify_report.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

struct VerifyOptions {
  VerifyRequest request;
  RunOptions run;
  std::string before_log;
  std::string after_log;
  std::string tolerance = fmt::format("{}", request.tolerance);
  unsigned jobs = 0;
  Format format;
};

double parse_tolerance(const std::string& text) {
  double value = 0;
  if (llvm::StringRef(text).getAsDouble(value) || !(value >= 0 && value < 1)) {
    throw Error("--tolerance {}: expected a fraction below 1, such as 0.001", text);
  }
  return value;
}

// The logs are read first, so that a slip in their names is reported at once.
Verification verify_with_logs(const VerifyRequest& request, const VerifyOptions& options, Workers& workers) {
  const bool only_logs = is_text_file(request.original) && is_text_file(request.slim);
  if (options.before_log.empty() != options.after_log.empty() || (only_logs && !options.before_log.empty()))
    throw Error("give two logs: either as --before-log and --after-log, or in place of the libraries");
  std::vector<DeviceComparison> timings;
  if (only_logs) timings = compare_device_logs(request.original, request.slim);
  if (!options.before_log.empty()) timings = compare_device_logs(options.before_log, options.after_log);
  Verification verification = only_logs ? Verification{.passed = true} : verify(request, workers);
  verification.passed = verification.passed && std::ranges::all_of(timings, &DeviceComparison::passed);
  verification.device_timings = std::move(timings);
  return verification;
}

ExitCode run(const VerifyOptions& options) {
  VerifyRequest request = options.request;
  request.tolerance = parse_tolerance(options.tolerance);
  auto device = apply_run_options(options.run, request.job);
  if (!device) device = use_any_device(request.job);
  keep_to_abis_of(device.get(), request.abis);
  request.on_progress = announce_run;

  Workers workers(options.jobs);
  const Verification verification = with_progress(
      "Verifying", [&] { return verify_with_logs(request, options, workers); }, Progress::Audience::logs_too);
  print({[&] { return verify_json(verification); }, [&] { return verify_document(verification); }},
        options.format);
  return verification.passed ? ExitCode::done : ExitCode::check_failed;
}

}  // namespace

void add_verify_command(CommandLine& command_line) {
  auto options = std::make_shared<VerifyOptions>();
  VerifyRequest& request = options->request;
  Command command =
      command_line.command("verify", "Run the models on both libraries; compare outputs, size and latency");
  command.option("ORIGINAL", request.original,
                 "The library that ships today, or a package or folder with it");
  command.require("ORIGINAL");
  command.option("SLIM", request.slim, "Its replacement, or a package or folder with that");
  command.require("SLIM");
  command.option("--model", request.models, "A model that is not in ORIGINAL; may be repeated");
  command.option("--before-log", options->before_log, "What the recipe's benchmark.sh wrote for ORIGINAL");
  command.option("--after-log", options->after_log,
                 "The same for SLIM; two logs may also stand in for the libraries");
  command.option("--slim-model", request.slim_models,
                 "What SLIM runs in place of each --model, such as a converted copy");
  command.option("--abi", request.abis, "Compare the libraries of this ABI only; may be repeated");
  add_run_options(command, request.job, options->run);
  command.option("--classpath", request.classpath,
                 "A JAR or AAR with the runtime's Java classes, to run through JNI too; may be repeated");
  command.option("--with", request.spares,
                 "A library or AAR that the runtime needs beside it in order to run; may be repeated");
  command.option("--seed", request.job.seed, "For the inputs that are not given");
  command.option("--tolerance", options->tolerance,
                 "Allowed difference, as a fraction of an output's largest value");
  command.option("--optimization", request.optimizations,
                 "Optimise a model at this level only, or add a run with xnnpack; may be repeated");
  std::vector<std::string> levels = {"xnnpack"};
  for (const Runtime* runtime : runnable_runtimes()) {
    for (const OptimizationLevel& level : runtime->runner->levels) levels.emplace_back(level.name);
  }
  command.restrict_to("--optimization", levels);
  command.option("--runs", request.job.timed_runs,
                 "Timed runs, as far as they fit in a second; the default is 20");
  command.flag("--exact", request.exact, "Download sizes by zlib at level 9, not the fast estimate");
  add_limit_options(command, request.limits);
  command.jobs_option(options->jobs, "Threads for reading the libraries");
  add_format_option(command, options->format);
  command.action([options] { return run(*options); });
}

}  // namespace tare
