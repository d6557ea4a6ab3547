#include "slimmer/repack/repack.h"

#include "cli/commands.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/shared_options.h"
#include "cli/signing_options.h"
#include "reports/repack/repack_report.h"

namespace tare {
namespace {

struct RepackOptions {
  RepackRequest request;
  SigningOptions signing;
  Format format;
  unsigned threads = 0;
};

ExitCode run_repack(RepackOptions& options) {
  options.request.key = signing_key(options.signing, options.request.output);
  Workers workers(options.threads);
  const RepackResult result = with_progress("Repacking", [&] { return repack(options.request, workers); });
  for (const std::string& warning : result.warnings) complain("warning: " + warning);
  for (const std::string& failure : result.failures) complain(failure);
  if (!result.failures.empty()) {
    complain("nothing was written");
    return ExitCode::check_failed;
  }
  print({[&] { return repack_json(options.request, result); },
         [&] { return repack_document(options.request, result); }},
        options.format);
  return ExitCode::done;
}

}  // namespace

void add_repack_command(CommandLine& command_line) {
  auto options = std::make_shared<RepackOptions>();
  Command command =
      command_line.command("repack", "Write an APK, AAB or AAR again, with slim libraries in it");
  command.option("PACKAGE", options->request.package, "The original package, which is left as it is");
  command.option("--replace", options->request.replacements,
                 "A folder of <abi>/<library> and models/<entry path>, as tare build writes it");
  command.option("-o,--output", options->request.output, "The package to write");
  for (const char* name : {"PACKAGE", "--replace", "--output"}) command.require(name);
  add_signing_options(command, options->signing);
  command.option("--min-sdk", options->signing.key.min_sdk,
                 "The app's minSdk, if apksigner cannot read its manifest");
  command.flag("--force", options->request.force,
               "Write the package even if a check says that it will not work");
  command.flag("--accept-converted", options->request.accepts_converted,
               "The app loads models from bytes, so a converted one may keep its old name");
  add_format_option(command, options->format);
  add_limit_options(command, options->request.limits);
  command.jobs_option(options->threads, "Threads");
  command.action([options] { return run_repack(*options); });
}

}  // namespace tare
