#include "slimmer/prune/prune.h"

#include "advisor/recipe/levers.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "cli/commands.h"
#include "cli/doubt.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/run_options.h"
#include "cli/shared_options.h"
#include "cli/signing_options.h"
#include "reports/prune/prune_report.h"
#include "slimmer/prune/cache.h"

namespace tare {
namespace {

struct PruneOptions : SharedOptions {
  PruneRequest prune;
  std::string input;
  std::vector<std::string> drop;
  SigningOptions signing;
  bool skips_verifying = false;
  bool skips_cache = false;
  RunOptions run;
  Format format;
};

ExitCode run_prune(const PruneOptions& options) {
  PruneRequest request = options.prune;
  request.analysis = options.request;
  request.analysis.inputs = {options.input};
  request.drop.names.insert(options.drop.begin(), options.drop.end());
  request.min_sdk = options.min_sdk;
  request.verifies = !options.skips_verifying;
  if (!options.skips_cache) request.cache = default_prune_cache();
  if (options.skips_verifying && options.run.device)
    throw Error("--device verifies, so it does not go with --no-verify");
  auto device = apply_run_options(options.run, request.job);
  if (!device && !options.skips_verifying) device = use_any_device(request.job);
  // Linux runs the other ABIs itself.
  if (host_system != HostSystem::gnu_linux) keep_to_abis_of(device.get(), request.analysis.abis);
  if (device) request.job.timed_runs = VerifyRequest().job.timed_runs;
  for (const GivenInput& input : request.job.inputs) refuse_to_replace(request.output, {input.file});
  request.key = signing_key(options.signing, request.output);
  if (request.key) request.key->min_sdk = options.min_sdk;
  request.on_progress = announce_run;

  Workers workers(options.threads);
  const PruneResult result =
      with_progress("Pruning", [&] { return prune(request, workers); }, Progress::Audience::logs_too);
  for (const std::string& warning : result.warnings) complain("warning: " + warning);
  for (const std::string& refusal : result.refusals) complain(refusal);
  explain_doubt(result.signs);
  const bool is_refused = !result.refusals.empty();
  if (is_refused) complain("nothing was written");
  if (!is_refused || options.format.name == "json")
    print({[&] { return prune_json(request, result); }, [&] { return prune_document(request, result); }},
          options.format);
  return is_refused ? ExitCode::check_failed : ExitCode::done;
}

}  // namespace

void add_prune_command(CommandLine& command_line) {
  auto options = std::make_shared<PruneOptions>();
  Command command = command_line.command(
      "prune", "Remove a runtime's unused ops from a library or package, with no compiler");
  command.option("INPUT", options->input, "A library, AAR, APK or AAB, which is left as it is");
  command.option("-o,--output", options->prune.output, "The file to write");
  for (const char* name : {"INPUT", "--output"}) command.require(name);
  add_shared_options(command, *options);
  command.flag("--shrink,!--no-shrink", options->prune.shrinks,
               "Close the gaps in 64-bit code, which is the default; or keep every address");
  command.option("--library", options->prune.libraries,
                 "Only the libraries of this file name; one with no runtime is stripped and packed");
  command.option("--drop", options->drop,
                 "Parts to take out too; without an accelerator, models may run slower");
  command.split_on_commas("--drop");
  command.restrict_to("--drop", droppable_features());
  command.flag("--no-verify", options->skips_verifying,
               "Write the pruned libraries without loading or running them");
  command.flag("--no-cache", options->skips_cache, "Neither use nor keep the results of earlier runs");
  command.option("--classpath", options->prune.classpath,
                 "A JAR or AAR with Java classes of the runtime, to verify through JNI too; may be repeated");
  command.option("--with", options->prune.spares,
                 "A library or AAR that the runtime needs beside it in order to run; may be repeated");
  add_run_options(command, options->prune.job, options->run);
  add_signing_options(command, options->signing);
  add_format_option(command, options->format);
  command.action([options] { return run_prune(*options); });
}

}  // namespace tare
