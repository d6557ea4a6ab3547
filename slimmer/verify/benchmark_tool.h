// What one runtime's own benchmark tool prints.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "slimmer/verify/device_logs.h"

namespace tare {

// In nanoseconds and bytes.
namespace unit {
constexpr double microseconds = 1e3;
constexpr double milliseconds = 1e6;
constexpr double seconds = 1e9;
constexpr double mebibytes = 1 << 20;
}  // namespace unit

// A number that follows `label`, in a line that has `mark`.
struct LogFigure {
  std::string_view mark;
  std::string_view label;
  std::optional<uint64_t> DeviceTiming::* field;
  double unit;
  bool is_shared = false;  // other tools print it too, so it does not tell whose log it is
};

struct BenchmarkTool {
  std::vector<LogFigure> figures;
  std::string_view run_start;  // in the first line of each run, where the tool does not name its model
  std::string_view run_count;  // before the number of runs, where a figure is their sum
};

}  // namespace tare
