// --html, for the commands that have it.
#pragma once

#include <string>

#include "analyzer/analyze.h"
#include "cli/shared_options.h"
#include "reports/html/html_report.h"

namespace tare {

void add_html_option(Command& command, std::string& path);

// Throws Error if the page would replace a file that the command reads. Call it before the slow part.
void check_html_path(const std::string& path, const AnalysisRequest& request,
                     const std::vector<std::string>& other_inputs);

// "app.apk", or "base.apk, split.apk and 3 more". Folders are left out: a page gets passed around.
std::string page_title(const std::vector<std::string>& inputs);

// All of an audit's page but its report and recipe command.
Page audit_page(const Inventory& inventory, const Advice& advice, const SharedOptions& options,
                Workers& workers);

void write_html(const std::string& path, Page page);

}  // namespace tare
