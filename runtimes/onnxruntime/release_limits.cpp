#include "runtimes/onnxruntime/release_limits.h"

#include <fmt/core.h>

#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

using Row = std::vector<std::string_view>;

std::optional<std::string> exceeds(const Model& model, const Row& limits) {
  if (model.format != &onnx_format) return std::nullopt;
  const auto opset = model.opsets.find(std::string(onnx_default_domain));
  if (model.format_version.value_or(0) > std::stoi(std::string(limits[1]))) {
    return fmt::format("has IR version {}", *model.format_version);
  }
  if (opset != model.opsets.end() && opset->second > std::stoi(std::string(limits[2]))) {
    return fmt::format("uses opset {}", opset->second);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_too_new(const Model& model, std::string_view release) {
  // A release older than the table loads no more than the first in it.
  for (const Row& row : runtime_table("onnxruntime/data/limits.tsv")) {
    if (release_series(row[0]) < release_series(release)) continue;
    const auto excess = exceeds(model, row);
    if (!excess) return std::nullopt;
    const auto oldest = oldest_onnxruntime_for(model);
    return fmt::format("it {}, which is too new for ONNX Runtime {}{}", *excess, release,
                       oldest ? "; " + *oldest + " loads it" : "");
  }
  return std::nullopt;
}

std::optional<std::string> oldest_onnxruntime_for(const Model& model) {
  for (const Row& row : runtime_table("onnxruntime/data/limits.tsv")) {
    if (!exceeds(model, row)) return std::string(row[0]);
  }
  return std::nullopt;
}

}  // namespace tare
