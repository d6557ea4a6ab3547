#include "analyzer/support/text.h"
#include "cli/commands.h"
#include "cli/debug_file_option.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/shared_options.h"
#include "reports/why/why_report.h"

namespace tare {
namespace {

struct WhyOptions : SharedOptions {
  Format format;
  std::string library;
  WhyRequest why{.most_rows = 10};
};

void print_refusal(const Why& why, const std::string& library) {
  constexpr size_t most_candidates = 10;
  const std::string refusal = library + ": " + why.refusal;
  const size_t count = why.candidates.size();
  if (count == 0) return complain(refusal);
  if (count == 1) return complain(refusal + "; did you mean " + why.candidates[0] + "?");
  complain(refusal + ":");
  for (size_t i = 0; i < std::min(count, most_candidates); ++i) tell("  " + why.candidates[i]);
  if (count > most_candidates) tell("  and others");
}

ExitCode print_why(WhyOptions options) {
  if (trim(options.why.name).empty()) throw Error("NAME is empty");
  options.why.name = trim(options.why.name);
  options.request.inputs = {options.library};
  options.request.download_sizes = false;
  Workers workers(options.threads);
  const Inventory inventory = with_progress("Reading", [&] { return analyze(options.request, workers); });
  if (inventory.libraries.empty()) throw Error("{}: it holds no linked native library", options.library);
  Why why = with_progress("Following references", [&] { return explain(inventory, options.why, workers); });
  refuse_unused(why.unused_debug_files);
  why.diagnostics.insert(why.diagnostics.begin(), inventory.diagnostics.begin(), inventory.diagnostics.end());
  print({[&] { return why_json(why, options.why); }, [&] { return why_document(why); }, why.diagnostics},
        options.format);
  if (why.refusal.empty()) return ExitCode::done;
  print_refusal(why, options.library);
  return ExitCode::check_failed;
}

}  // namespace

void add_why_command(CommandLine& command_line) {
  auto options = std::make_shared<WhyOptions>();
  Command command =
      command_line.command("why", "Show what keeps a symbol or op in a library, and what it retains");
  command.option("LIBRARY", options->library, "A library, or a package that holds some");
  command.require("LIBRARY");
  command.option("NAME", options->why.name,
                 "An op, a symbol or a part of its name, an import, or an address");
  command.require("NAME");
  command.option("-n,--rows", options->why.most_rows, "Rows in each list (10); 0 shows every row");
  add_debug_file_option(command, options->why.debug_files);
  add_shared_options(command, *options);
  add_format_option(command, options->format);
  command.action([options] { return print_why(*options); });
}

}  // namespace tare
