#include "cli/commands.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/shared_options.h"
#include "reports/audit/audit_report.h"

namespace tare {
namespace {

struct OpsOptions : SharedOptions {
  Format format;
};

ExitCode list_ops(OpsOptions options) {
  options.request.download_sizes = false;
  Workers workers(options.threads);
  const Inventory inventory = with_progress("Reading", [&] { return analyze(options.request, workers); });
  const Advice advice = with_progress("Sizing the ops", [&] { return advise(inventory, workers); });
  print({[&] { return ops_json(inventory, advice); }, [&] { return ops_document(inventory, advice); },
         inventory.diagnostics},
        options.format);
  return ExitCode::done;
}

}  // namespace

void add_ops_command(CommandLine& command_line) {
  auto options = std::make_shared<OpsOptions>();
  Command command = command_line.command("ops", "List the ops that a model needs or a library provides");
  command.option("FILE", options->request.inputs, "A model, a library, or a package that holds them");
  command.require("FILE");
  add_shared_options(command, *options);
  add_format_option(command, options->format);
  command.action([options] { return list_ops(*options); });
}

}  // namespace tare
