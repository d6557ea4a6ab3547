#include <algorithm>

#include "cli/commands.h"
#include "cli/debug_file_option.h"
#include "cli/html_output.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/shared_options.h"
#include "reports/size/size_report.h"

namespace tare {
namespace {

constexpr unsigned usual_rows = 20;

struct SizeOptions : SharedOptions {
  Format format;
  std::string html;
  std::string sort = "file";
  std::optional<int> most_rows;
  BreakdownRequest breakdown;
};

void write_page(const Inventory& inventory, const SizeOptions& options, std::string report,
                bool maps_contents, Workers& workers) {
  const Progress progress("Making the page");
  const BreakdownRequest& request = options.breakdown;
  Page page{.command = "size",
            .title = page_title(options.request.inputs),
            .report = std::move(report),
            .keeps_all_rows = options.most_rows.has_value()};
  if (maps_contents) page.map = map_contents(inventory, advise(inventory, workers), request, workers);
  write_html(options.html, std::move(page));
}

const char* usual_dimension(const Inventory& inventory) {
  const InputKind kind = inventory.inputs.front().kind;
  if (kind == InputKind::model && inventory.entries.size() == 1 && inventory.models.front().breakdown)
    return "tensors";
  return kind == InputKind::library ? "sections" : "entries";
}

ExitCode print_sizes(SizeOptions options) {
  auto& dimensions = options.breakdown.dimensions;
  check_html_path(options.html, options.request, options.breakdown.debug_files);
  const bool maps_contents =
      !options.html.empty() && dimensions.empty() && !options.most_rows && options.breakdown.filter.empty();
  options.breakdown.most_rows = options.most_rows.value_or(usual_rows);
  options.request.download_sizes = maps_contents;
  options.request.map_kernels = maps_contents || std::ranges::count(dimensions, "ops") != 0;
  options.request.sizes_only =
      !options.request.map_kernels && std::ranges::count(dimensions, "components") == 0;
  options.breakdown.sorts_by_memory = options.sort == "memory";
  if (!dimensions.empty() && dimensions.back() == "templates" &&
      std::ranges::count(dimensions, "dtypes") == 0)
    dimensions.emplace_back("dtypes");
  Workers workers(options.threads);
  const Inventory inventory = with_progress("Reading", [&] { return analyze(options.request, workers); });
  if (dimensions.empty()) dimensions = {usual_dimension(inventory)};
  std::vector requests{options.breakdown};
  // A page has room for more rows than a terminal, unless their number was asked for.
  if (!options.html.empty() && !options.most_rows) requests.emplace_back(options.breakdown).most_rows = 0;
  const std::vector<Breakdown> breakdowns =
      with_progress("Breaking down", [&] { return break_down_each(inventory, requests, workers); });
  const Breakdown& breakdown = breakdowns.front();
  refuse_unused(breakdown.unused_debug_files);
  std::vector<Diagnostic> diagnostics = inventory.diagnostics;
  diagnostics.insert(diagnostics.end(), breakdown.diagnostics.begin(), breakdown.diagnostics.end());
  if (!options.html.empty()) {
    write_page(inventory, options, size_json(breakdowns.back(), requests.back(), diagnostics), maps_contents,
               workers);
  }
  print({[&] { return size_json(breakdown, options.breakdown, diagnostics); },
         [&] { return size_document(breakdown, options.breakdown); }, diagnostics},
        options.format);
  return ExitCode::done;
}

}  // namespace

void add_size_command(CommandLine& command_line) {
  auto options = std::make_shared<SizeOptions>();
  BreakdownRequest& breakdown = options->breakdown;
  Command command =
      command_line.command("size", "Break a package or library down, accounting for every byte");
  command.option("INPUT", options->request.inputs,
                 "A package, directory, library, model, executable or static archive");
  command.require("INPUT");
  command.option("-d,--dimensions", breakdown.dimensions, "What to break it down by, outermost first");
  command.split_on_commas("--dimensions");
  command.restrict_to("--dimensions", dimension_names());
  command.option("-n,--rows", options->most_rows, "Rows at each level (20); 0 shows every row");
  command.restrict_to_range("--rows", 0, 1'000'000'000);
  command.flag("--unpacked", breakdown.unpacked, "Count entries unpacked, as every other dimension does");
  command.flag(
      "--with-records", breakdown.charges_records,
      "Charge each symbol its padding, unwind records, relocations, table entries and private constants");
  command.option("--filter", breakdown.filter,
                 "Count only bytes with a name that this regular expression matches");
  command.option("--sort", options->sort, "Which size orders the rows");
  command.restrict_to("--sort", {"file", "memory"});
  command.flag("--mangled", breakdown.keeps_mangled, "Show symbols as the file spells them");
  add_debug_file_option(command, breakdown.debug_files);
  add_shared_options(command, *options);
  add_format_option(command, options->format);
  add_html_option(command, options->html);
  command.action([options] { return print_sizes(*options); });
}

}  // namespace tare
