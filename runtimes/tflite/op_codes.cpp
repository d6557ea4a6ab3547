#include "runtimes/tflite/op_codes.h"

#include <algorithm>
#include <vector>

#include "analyzer/support/text.h"
#include "runtimes/files.h"

namespace tare {
namespace {

constexpr std::string_view unnamed_prefix = "BUILTIN_";

// Indexed by code: the table has no gaps.
const std::vector<std::string_view>& builtin_names() {
  static const auto names = [] {
    std::vector<std::string_view> column;
    for (const auto& row : runtime_table("tflite/data/builtin_ops.tsv")) column.push_back(row.at(1));
    return column;
  }();
  return names;
}

}  // namespace

std::string tflite_builtin_name(int code) {
  const auto& names = builtin_names();
  if (code >= 0 && static_cast<size_t>(code) < names.size()) return std::string(names[code]);
  return std::string(unnamed_prefix) + std::to_string(code);
}

std::optional<int> tflite_builtin_code(std::string_view name) {
  const auto& names = builtin_names();
  if (const auto found = std::ranges::find(names, name); found != names.end()) return found - names.begin();
  if (!name.starts_with(unnamed_prefix)) return std::nullopt;
  return whole_number<int>(name.substr(unnamed_prefix.size()));
}

}  // namespace tare
