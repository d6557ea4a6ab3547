// What a team lets through CI. Flags and budget files share one syntax, which docs/size.md gives.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/support/bytes.h"

namespace tare {

enum class Scope { total, abi, path };
enum class Measure { stored, unpacked, download };

struct Budget {
  std::string text;  // in its usual spelling: "abi arm64-v8a download growth = 2%"
  Scope scope = Scope::total;
  std::string name;  // the ABI, "*" for each ABI, or the pattern
  Measure measure = Measure::stored;
  bool is_growth = false;
  uint64_t bytes = 0;
  std::optional<double> percent;  // of the baseline, in place of bytes
};

struct Suppression {
  std::string rule;
  std::string pattern;  // empty for every path
};

struct Policy {
  std::vector<Budget> budgets;
  std::vector<Suppression> suppressions;
  std::string fail_on;  // one of fail_on_levels(); empty if not set
};

std::vector<std::string> fail_on_levels();
std::string_view name_of(Measure measure);

// These throw Error with the cause, and for a file the line.
Budget parse_budget(std::string_view text);
std::vector<Suppression> parse_suppressions(std::string_view text);
Policy read_budget_file(Bytes bytes);

}  // namespace tare
