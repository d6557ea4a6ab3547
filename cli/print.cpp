#include "cli/print.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "cli/terminal.h"
#include "reports/format/json_tables.h"

namespace tare {

void add_format_option(Command& command, Format& format) {
  command.option("--format", format.name, "How to print the report");
  command.restrict_to("--format", {"text", "json", "markdown", "csv"});
  command.option("--table", format.tables, "Print these lists of the JSON report as whole tables, or all");
  command.split_on_commas("--table");
}

void print(const Report& report, const Format& format) {
  if (format.name == "json") {
    if (!format.tables.empty()) throw Error("--table needs --format text, markdown or csv");
    return print(report.json());
  }
  warn(report.diagnostics);
  const bool wants_tables = format.name == "csv" || !format.tables.empty();
  const Document document = wants_tables ? json_tables(report.json(), format.tables) : report.document();
  print(format.name == "csv"        ? to_csv(document)
        : format.name == "markdown" ? to_markdown(document)
                                    : to_text(document, describe_terminal()));
}

void print(std::string_view report) {
  if (std::fwrite(report.data(), 1, report.size(), stdout) != report.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write the report: {}", std::generic_category().message(errno));
  }
}

void tell(std::string_view line) {
  std::fputs((printable(line) + "\n").c_str(), stderr);
}

void complain(std::string_view message) {
  tell(fmt::format("tare: {}", message));
}

void warn(const std::vector<Diagnostic>& diagnostics) {
  for (const Diagnostic& each : diagnostics) complain(each.path + ": " + each.message);
}

}  // namespace tare
