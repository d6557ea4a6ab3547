// One self-contained page: the viewer of web/, with a command's JSON report inside it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "advisor/diff/diff.h"
#include "advisor/size/size_map.h"

namespace tare {

struct Page {
  std::string command;  // "audit", "size" or "diff"
  std::string title;
  std::string report;  // what --format json prints
  // If absent, it is made from the report's rows.
  std::optional<MapRow> map;
  const Diff* diff = nullptr;   // for what its report lacks
  bool keeps_all_rows = false;  // otherwise the smallest symbols are folded, to keep the page small
  std::map<std::string, std::string> recipe_files;  // by path
  std::string recipe_command;
  std::string recipe_refusal;  // why there are no files
};

std::string html_report(Page page);

}  // namespace tare
