#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/support/diagnostic.h"
#include "cli/command_line.h"
#include "reports/format/document.h"

namespace tare {

struct Format {
  std::string name = "text";
  std::vector<std::string> tables;
};

// A command's result. Only the form that is asked for is made.
struct Report {
  std::function<std::string()> json;  // CSV and --table are made from this
  std::function<Document()> document;
  std::vector<Diagnostic> diagnostics;  // for stderr, unless the format is JSON
};

// Adds --format and --table.
void add_format_option(Command& command, Format& format);

// To stdout. Text is coloured only on a terminal, and not under NO_COLOR.
void print(const Report& report, const Format& format);

// To stdout. Throws Error if that cannot take it all.
void print(std::string_view report);

// One line on stderr, made printable. That it cannot be written fails nothing.
void tell(std::string_view line);

// The same, after "tare: ".
void complain(std::string_view message);

// To stderr, for a report that has no place for them.
void warn(const std::vector<Diagnostic>& diagnostics);

}  // namespace tare
