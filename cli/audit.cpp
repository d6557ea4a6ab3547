#include "advisor/overview/overview.h"
#include "advisor/rules/review.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "cli/check_options.h"
#include "cli/commands.h"
#include "cli/html_output.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/releases.h"
#include "cli/shared_options.h"
#include "reports/audit/audit_report.h"
#include "reports/audit/checks_report.h"
#include "reports/diff/read_report.h"
#include "slimmer/verify/runner.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

struct AuditOptions : SharedOptions {
  Format format;
  std::string html;
  CheckOptions checks;
  std::string baseline;
  std::vector<std::string> play_limits;
  bool shows_all = false;
};

// Those that `prune` and `recipe` must be given too, for the audit's figures to hold.
std::string options_to_repeat(const SharedOptions& options) {
  const AnalysisRequest& request = options.request;
  std::string words = request.training ? " --training" : "";
  if (!request.runtime.empty()) words += " --runtime " + shell_path(request.runtime);
  if (!request.assumed_version.empty()) words += " --runtime-version " + shell_path(request.assumed_version);
  if (options.min_sdk) words += " --min-sdk " + std::to_string(*options.min_sdk);
  return words;
}

std::string recipe_inputs(const SharedOptions& options) {
  std::string command;
  const auto add = [&](std::string_view flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) command += std::string(flag) + shell_path(value);
  };
  add(" ", options.request.inputs);
  add(" --model ", options.request.models);
  add(" --ops ", options.request.op_lists);
  add(" --abi ", options.request.abis);
  if (options.request.has_all_models) command += " --all-models";
  return command;
}

bool can_be_run(const Library& library) {
  return is_drivable(library) && !runtime_of(library)->runner->runs_only_from_java;
}

ExitCode audit(AuditOptions options) {
  const Policy policy = read_policy(options.checks, !options.baseline.empty());
  if (!options.baseline.empty() && policy.budgets.empty())
    throw Error("--baseline needs a budget; to see what changed, use tare diff");
  const ReviewOptions review_options{options.min_sdk, parse_play_limits(options.play_limits)};
  refuse_to_replace(options.html, {options.baseline});
  check_html_path(options.html, options.request, options.checks.budget_files);
  Workers workers(options.threads);
  const std::optional<Snapshot> baseline = with_progress(
      "Reading the baseline", [&] { return read_baseline(options.baseline, options, workers); });
  const Inventory inventory = with_progress("Reading", [&] { return analyze(options.request, workers); });
  Advice advice =
      with_progress("Working out savings", [&] { return review(inventory, review_options, workers); });

  const RouteRequest request{recipe_inputs(options), options_to_repeat(options),
                             with_shared_options({}, options), can_be_run};
  Routes routes = find_routes(inventory, advice, request);
  add_commands(advice.findings, inventory, advice, routes, request);

  Checks checks;
  suppress_findings(policy, advice.findings, checks);
  if (!policy.budgets.empty())
    check_budgets(policy, read_report(audit_json(inventory, advice, options.request.exact)),
                  baseline ? &*baseline : nullptr, checks);
  const Overview overview = overview_of(inventory, advice, std::move(routes));
  const auto json = [&] {
    const bool has_checks = !policy.budgets.empty() || !policy.suppressions.empty();
    return audit_json(inventory, advice, options.request.exact, &overview, has_checks ? &checks : nullptr);
  };
  if (!options.html.empty()) {
    Page page =
        with_progress("Making the page", [&] { return audit_page(inventory, advice, options, workers); });
    page.report = json();
    page.keeps_all_rows = options.shows_all;
    page.recipe_command = fmt::format("tare recipe{}{} -o recipe", request.recipe_inputs, request.options);
    write_html(options.html, std::move(page));
  }
  print({json,
         [&] { return with_checks(audit_document(inventory, advice, overview, options.shows_all), checks); }},
        options.format);
  return conclude(policy, advice.findings, checks);
}

}  // namespace

void add_audit_command(CommandLine& command_line) {
  auto options = std::make_shared<AuditOptions>();
  Command command =
      command_line.command("audit", "Report an app's sizes, runtimes, models, unused ops and savings");
  command.option("INPUT", options->request.inputs, "An APK, AAB, AAR, JAR, directory, library or model");
  command.require("INPUT");
  add_shared_options(command, *options);
  add_format_option(command, options->format);
  add_html_option(command, options->html);
  add_check_options(command, options->checks);
  command.option("--baseline", options->baseline,
                 "The earlier release, or its JSON report, for budgets on growth");
  command.option("--play-limit", options->play_limits,
                 "Replace a size limit of Google Play, as in module=200MB");
  command.flag("--all", options->shows_all, "List everything, rather than fit one screen");
  command.action([options] { return audit(*options); });
}

}  // namespace tare
