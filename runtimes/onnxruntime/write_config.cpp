// Upstream's parser forgives nothing and reports nothing, so the config keeps to its plainest form: one opset
// a line (a line with several shares one set of ops among them), the domain always spelt out, and the same
// type limit wherever an op appears (the last one read replaces the others).
#include "runtimes/onnxruntime/write_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/type_limits.h"

namespace tare {
namespace {

template <typename Types>
std::string json_list(const Types& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const std::string& type : types) names.push_back(fmt::format("\"{}\"", onnx_config_type(type)));
  return "[" + join(names, ", ") + "]";
}

std::string json_of(const TypeLimit& limit) {
  if (limit.arguments.empty()) return {};
  std::vector<std::string> parts;
  parts.reserve(limit.combinations.size());
  for (const auto& combination : limit.combinations) parts.push_back(json_list(combination));
  if (!parts.empty()) return fmt::format(R"({{"custom": [{}]}})", join(parts, ", "));

  std::map<std::string_view, std::vector<std::string>> sides;
  for (const ArgumentLimit& argument : limit.arguments) {
    sides[argument.is_output ? "outputs" : "inputs"].push_back(
        fmt::format(R"("{}": {})", argument.index, json_list(argument.types)));
  }
  for (const auto& [side, arguments] : sides)
    parts.push_back(fmt::format(R"("{}": {{{}}})", side, join(arguments, ", ")));
  return "{" + join(parts, ", ") + "}";
}

std::set<int> opsets_of(const Need& need) {
  if (!need.versions.empty()) return need.versions;
  const auto schemas = onnx_schemas().find(need.op);
  if (schemas == onnx_schemas().end()) return {1};
  std::set<int> opsets;
  for (const OnnxSchema& schema : schemas->second) opsets.insert(schema.since_version);
  return opsets;
}

// No built-in kernel has any other name, and a model's text must not be able to add a line.
bool is_plain_name(std::string_view name) {
  return std::ranges::all_of(
      name, [](uint8_t byte) { return std::isalnum(byte) != 0 || byte == '_' || byte == '.'; });
}

}  // namespace

std::string onnxruntime_config(const Needs& needs, bool limit_types) {
  std::map<std::pair<std::string, int>, std::vector<std::string>> lines;
  std::string comments = "# The kernels that ONNX Runtime keeps, as domain;opset;ops. Written by tare.\n";
  for (const Need& need : needs.ops) {
    if (!is_plain_name(need.op.domain) || !is_plain_name(need.op.name)) continue;
    const std::string entry = need.op.name + (limit_types ? json_of(type_limit_of(need)) : "");
    for (const int opset : opsets_of(need)) lines[{need.op.domain, opset}].push_back(entry);
    if (need.kept_because)
      comments += fmt::format("# {}: {}\n", display_name(need.op), printable(*need.kept_because));
  }
  std::string text = comments;
  for (const auto& [key, entries] : lines)
    text += fmt::format("{};{};{}\n", key.first, key.second, join(entries, ","));
  return text;
}

bool has_type_limits(const Needs& needs) {
  return std::ranges::any_of(needs.ops,
                             [](const Need& need) { return !type_limit_of(need).arguments.empty(); });
}

bool needs_domain(const Needs& needs, std::string_view domain) {
  return std::ranges::any_of(needs.ops, [&](const Need& need) { return need.op.domain == domain; });
}

}  // namespace tare
