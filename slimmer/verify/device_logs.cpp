// A log comes from benchmark.sh, which names each model, or straight from a tool, perhaps by way of logcat.
// So a figure is looked for anywhere in a line.
#include "slimmer/verify/device_logs.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "analyzer/ml/model_names.h"
#include "analyzer/ml/op_lists/plain_text.h"
#include "analyzer/ml/runtime.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/benchmark_tool.h"

namespace tare {
namespace {

struct Log {
  std::string runtime;
  std::vector<DeviceTiming> runs;
};

std::optional<std::string_view> text_after(std::string_view line, std::string_view label) {
  const size_t at = line.find(label);
  return at == std::string_view::npos ? std::nullopt : std::optional(trim(line.substr(at + label.size())));
}

// In its own unit if "ms" follows it.
std::optional<uint64_t> number_after(std::string_view line, std::string_view label, double unit) {
  const auto text = text_after(line, label);
  if (!text) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), value);
  value *= text->substr(end - text->data()).starts_with("ms") ? unit::milliseconds : unit;
  constexpr double largest = 1e18;
  return error == std::errc() && value >= 0 && value < largest ? std::optional<uint64_t>(std::llround(value))
                                                               : std::nullopt;
}

void read_figures(std::string_view line, const Runtime& runtime, const std::string& path, Log& log) {
  const BenchmarkTool& tool = *runtime.benchmark;
  for (const LogFigure& figure : tool.figures) {
    auto value = line.find(figure.mark) == std::string_view::npos
                     ? std::nullopt
                     : number_after(line, figure.label, figure.unit);
    if (!value) continue;
    const auto runs = tool.run_count.empty() ? std::nullopt : number_after(line, tool.run_count, 1);
    if (runs && *runs > 0) value = *value / *runs;
    if (log.runs.empty()) log.runs.emplace_back();
    log.runs.back().*figure.field = value;
    if (figure.is_shared) continue;
    if (!log.runtime.empty() && log.runtime != runtime.name)
      throw Error("{}: it holds runs of two tools, for {} and {}", path, log.runtime, runtime.name);
    log.runtime = runtime.name;
  }
}

Log read_log(const std::string& path) {
  const Blob file = map_file(path);
  std::string text;
  try {
    text = plain_text(file.bytes);
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
  const bool names_models = text.find("== model: ") != std::string::npos;
  Log log;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto name = text_after(line, names_models ? "== model: " : "Graph: [")) {
      log.runs.push_back({std::string(names_models ? *name : base_name(name->substr(0, name->rfind(']'))))});
    }
    for (const Runtime* runtime : known_runtimes()) {
      if (runtime->benchmark == nullptr) continue;
      const std::string_view start = runtime->benchmark->run_start;
      if (!names_models && !start.empty() && line.find(start) != std::string_view::npos)
        log.runs.emplace_back();
      read_figures(line, *runtime, path, log);
    }
  }
  if (log.runs.empty())
    throw Error("{}: it is no library, and no log of benchmark.sh or of a runtime's own benchmark tool",
                path);
  return log;
}

// A model may have been converted to another format.
bool is_same_model(const DeviceTiming& a, const DeviceTiming& b) {
  return parse_model_name(a.model).stem == parse_model_name(b.model).stem;
}

}  // namespace

bool is_text_file(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const Blob file = map_file(path);
  const std::string_view start = as_text(file.bytes).substr(0, 512);
  // PowerShell's > writes UTF-16.
  return start.starts_with("\xff\xfe") || (!start.empty() && start.find('\0') == std::string_view::npos);
}

std::vector<DeviceComparison> compare_device_logs(const std::string& before, const std::string& after) {
  const Log first = read_log(before);
  Log second = read_log(after);
  if (!first.runtime.empty() && !second.runtime.empty() && first.runtime != second.runtime)
    throw Error("{} is a log for {}, and {} one for {}", before, first.runtime, after, second.runtime);
  const std::string runtime = first.runtime.empty() ? second.runtime : first.runtime;
  // Some tools do not name their model.
  if (first.runs.size() == 1 && second.runs.size() == 1 &&
      (first.runs[0].model.empty() || second.runs[0].model.empty()))
    return {{runtime, first.runs[0], second.runs[0]}};

  // Runs of one name pair up in their order.
  std::vector<DeviceComparison> comparisons;
  for (const DeviceTiming& run : first.runs) {
    const auto other =
        std::ranges::find_if(second.runs, [&](const DeviceTiming& each) { return is_same_model(run, each); });
    comparisons.push_back({runtime, run, other != second.runs.end() ? *other : DeviceTiming{run.model}});
    if (other != second.runs.end()) second.runs.erase(other);
  }
  for (const DeviceTiming& run : second.runs) comparisons.push_back({runtime, {run.model}, run});
  return comparisons;
}

}  // namespace tare
