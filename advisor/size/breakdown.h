#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "analyzer/support/workers.h"

namespace tare {

struct SizeRow {
  std::string name;
  bool inferred = false;
  uint64_t bytes = 0;
  uint64_t vm_bytes = 0;
  std::vector<SizeRow> children;     // largest first; they sum to this row
  std::vector<std::string> aliases;  // other names of the same bytes, sorted
  uint64_t classes = 0;              // these two are counted by the dimension "packages"
  uint64_t methods = 0;
};

struct BreakdownRequest {
  std::vector<std::string> dimensions;  // from dimension_names(), outermost first
  unsigned most_rows = 0;               // at each level, beyond which the rest become one row; 0 for all
  bool unpacked = false;                // count entries unpacked even when not looking inside them
  bool charges_records = false;
  bool keeps_mangled = false;
  bool sorts_by_memory = false;
  std::string filter;  // a regular expression: only bytes with a name that matches are counted
  std::vector<std::string> debug_files;  // unstripped libraries, or folders or ZIPs of them
};

struct Breakdown {
  SizeRow total;
  // Otherwise the sizes are as stored, and sum to the input's. What lies inside a compressed file has no
  // stored size of its own.
  bool is_unpacked = false;
  uint64_t filtered_out_bytes = 0;
  // The libraries' machine code, and how much of it has a real name at every level.
  uint64_t code_bytes = 0;
  uint64_t named_code_bytes = 0;
  std::vector<Diagnostic> diagnostics;         // in addition to the inventory's
  std::vector<Diagnostic> unused_debug_files;  // those that match no library, and why
};

std::vector<std::string> dimension_names();

// Throws Error if the filter is no regular expression, or a debug file cannot be opened.
Breakdown break_down(const Inventory& inventory, const BreakdownRequest& request, Workers& workers);

// One for each request, in a single pass that labels a library once for each dimension. The first request
// says how symbols are named and charged.
std::vector<Breakdown> break_down_each(const Inventory& inventory,
                                       const std::vector<BreakdownRequest>& requests, Workers& workers);

}  // namespace tare
