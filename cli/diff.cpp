#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "cli/check_options.h"
#include "cli/commands.h"
#include "cli/debug_file_option.h"
#include "cli/html_output.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/releases.h"
#include "reports/audit/checks_report.h"
#include "reports/diff/diff_report.h"

namespace tare {
namespace {

constexpr unsigned usual_changes = 10;
// GitHub refuses a comment of more than 65,536 characters. Some room is left for the user's own words.
constexpr size_t longest_comment = 60'000;

struct DiffOptions : SharedOptions {
  std::string paths[2];
  BreakdownRequest breakdown;
  std::optional<int> most_rows;
  CheckOptions checks;
  Format format;
  std::string html;
};

Document document_for(const Diff& diff, const Checks& checks, const DiffOptions& options) {
  for (unsigned rows = options.most_rows.value_or(usual_changes);; --rows) {
    Document document = with_checks(diff_document(diff, rows), checks);
    if (options.most_rows || options.format.name != "markdown" || rows == 1 ||
        to_markdown(document).size() <= longest_comment)
      return document;
  }
}

ExitCode run_diff(DiffOptions options) {
  options.request.inputs = {options.paths[0], options.paths[1]};
  refuse_to_replace(options.html, options.breakdown.debug_files);
  check_html_path(options.html, options.request, options.checks.budget_files);
  const Policy policy = read_policy(options.checks, true);
  std::optional<Snapshot> sides[] = {read_saved_report(options.paths[0]),
                                     read_saved_report(options.paths[1])};
  for (const auto& side : sides) {
    measure_like(side, options);
    if (side && side->tree && !policy.fail_on.empty() && policy.fail_on != "never")
      throw Error("{}: a report of `tare size` has no findings to fail on; save that of `tare audit`",
                  side->source);
  }
  Workers workers(options.threads);
  with_progress("Reading both releases", [&] {
    workers.for_each(2, [&](size_t i) {
      if (!sides[i]) sides[i] = audit_release(options.paths[i], options, workers);
    });
  });
  Snapshot& before = *sides[0];
  Snapshot& after = *sides[1];

  Checks checks;
  Checks of_the_old;
  suppress_findings(policy, before.findings, of_the_old);
  suppress_findings(policy, after.findings, checks);
  check_budgets(policy, after, &before, checks);
  const Diff diff =
      with_progress("Comparing", [&] { return compare(before, after, options.breakdown, workers); });
  const auto json = [&] { return diff_json(diff, checks, options.most_rows.value_or(0)); };
  if (!options.html.empty()) {
    write_html(options.html,
               {.command = "diff",
                .title = page_title({options.paths[0]}) + " → " + page_title({options.paths[1]}),
                .report = json(),
                .diff = &diff,
                .keeps_all_rows = options.most_rows.has_value()});
  }
  print({json, [&] { return document_for(diff, checks, options); }, diff.diagnostics}, options.format);
  return conclude(policy, diff.new_findings, checks);
}

}  // namespace

void add_diff_command(CommandLine& command_line) {
  auto options = std::make_shared<DiffOptions>();
  Command command = command_line.command("diff", "Show what grew and shrank between two releases");
  command.option("OLD", options->paths[0],
                 "A package, directory or library, or a JSON report of audit or size");
  command.option("NEW", options->paths[1], "The same, for the later release");
  for (const char* name : {"OLD", "NEW"}) command.require(name);
  command.option("-d,--dimensions", options->breakdown.dimensions,
                 "What to compare by, outermost first, as in size");
  command.split_on_commas("--dimensions");
  command.restrict_to("--dimensions", dimension_names());
  command.option("-n,--rows", options->most_rows,
                 "Rows at each level (10; all in JSON and CSV); 0 shows every row");
  command.restrict_to_range("--rows", 0, 1'000'000'000);
  command.flag("--unpacked", options->breakdown.unpacked,
               "Count entries unpacked, as every other dimension does");
  add_debug_file_option(command, options->breakdown.debug_files);
  add_shared_options(command, *options);
  add_format_option(command, options->format);
  add_html_option(command, options->html);
  add_check_options(command, options->checks);
  command.action([options] { return run_diff(*options); });
}

}  // namespace tare
