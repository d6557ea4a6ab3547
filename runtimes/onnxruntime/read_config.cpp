#include <algorithm>
#include <nlohmann/json.hpp>

#include "analyzer/ml/model.h"
#include "analyzer/ml/op_lists/list_lines.h"
#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

constexpr size_t most_limited_arguments = 64;

std::optional<std::vector<int>> parse_opsets(std::string_view text) {
  std::vector<int> opsets;
  for (const std::string_view part : split(text, ',')) {
    const auto opset = whole_number<int>(trim(part));
    if (!opset) return std::nullopt;
    opsets.push_back(*opset);
  }
  return opsets;
}

// Commas inside an op's JSON do not part ops.
std::vector<std::string_view> split_entries(std::string_view text) {
  std::vector<std::string_view> entries;
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '{') - static_cast<int>(text[at] == '}');
    if (depth != 0 || (text[at] != ',' && text[at] != ';')) continue;
    entries.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  entries.push_back(trim(text.substr(start)));
  std::erase(entries, "");
  return entries;
}

// A node for each type named. None if a type is not one that can be written back, so the op goes unlimited.
std::vector<NodeTypes> nodes_of(const nlohmann::json& limits) {
  std::vector<NodeTypes> nodes;
  bool known = true;
  const auto type_of = [&](const nlohmann::json& name) {
    std::string type = onnx_type_from_config(name.get<std::string>());
    known &= !type.empty();
    return type;
  };
  for (const auto& [side, value] : limits.items()) {
    for (const auto& [index, names] : value.items()) {
      if (side == "custom") {
        nodes.push_back({.inputs = {type_of(names.at(0)), type_of(names.at(2)), type_of(names.at(1))}});
        continue;
      }
      const auto position = nlohmann::json::parse(index).get<size_t>();
      if (position >= most_limited_arguments || (side != "inputs" && side != "outputs")) return {};
      for (const auto& name : names) {
        auto& types = side == "inputs" ? nodes.emplace_back().inputs : nodes.emplace_back().outputs;
        types.resize(position);
        types.push_back(type_of(name));
      }
    }
  }
  return known ? nodes : std::vector<NodeTypes>();
}

void read_entry(std::string_view domain, const std::vector<int>& opsets, std::string_view entry,
                OpTable& ops) {
  const size_t brace = std::min(entry.find('{'), entry.size());
  const std::string name = fmt::format("{}:{}", onnx_domain(domain), trim(entry.substr(0, brace)));
  const auto op = resolve_op_name(onnxruntime_runtime, name);
  if (!op) throw Error("{}", unknown_op_message({&onnxruntime_runtime}, name));
  std::vector<NodeTypes> nodes;
  try {
    if (brace < entry.size()) nodes = nodes_of(nlohmann::json::parse(entry.substr(brace)));
  } catch (const nlohmann::json::exception&) {
    throw Error(R"(the types of {} are not JSON of the form {{"inputs": {{"0": ["float"]}}}})",
                printable(op->name));
  }
  for (const int opset : opsets) {
    if (nodes.empty()) add_onnx_node(ops, *op, {.version = opset}, false);
    for (NodeTypes node : nodes) {
      node.version = opset;
      add_onnx_node(ops, *op, std::move(node), true);
    }
  }
}

bool is_config_line(std::string_view line) {
  const auto fields = split(line, ';');
  return line.starts_with('!') || (fields.size() >= 2 && parse_opsets(fields[1]));
}

void read_config_line(std::string_view line, OpTable& ops) {
  // Neither directive adds an op, and to ignore a type limit is safe.
  if (line.starts_with("!globally_allowed_types") || line == "!no_ops_specified_means_all_ops_are_required")
    return;
  const auto fields = split(line, ';');
  const auto opsets = fields.size() >= 3 ? parse_opsets(fields[1]) : std::nullopt;
  if (!opsets || std::ranges::min(*opsets) < 1)
    throw Error("expected DOMAIN;OPSET;OP,OP as in the rest of this config");
  for (const std::string_view entry : split_entries(line.substr(fields[0].size() + fields[1].size() + 2))) {
    read_entry(trim(fields[0]), *opsets, entry, ops);
  }
}

// Upstream's tools list the models at the top. Only those for .ort files, which are optimised already, can
// write type limits.
bool is_from_optimised_models(std::string_view text) {
  bool names_ort = false;
  for (const std::string_view line : split(text, '\n')) {
    const std::string comment = lower_case(trim(line));
    if (comment.starts_with("# generated from onnx")) return false;
    if (!comment.starts_with("# - ")) continue;
    if (!comment.ends_with(".ort")) return false;
    names_ort = true;
  }
  return names_ort || text.find("{\"") != std::string_view::npos;
}

}  // namespace

std::optional<Model> read_onnxruntime_config(std::string_view text) {
  const std::vector<ListLine> lines = list_lines(text);
  if (std::ranges::none_of(lines, [](const ListLine& line) { return is_config_line(line.text); }))
    return std::nullopt;
  OpTable ops;
  for (const ListLine& line : lines) {
    try {
      read_config_line(line.text, ops);
    } catch (const Error& error) {
      throw Error("line {}: {}", line.number, error.what());
    }
  }
  return Model{.ops = std::move(ops).sorted(), .optimised_at_load = !is_from_optimised_models(text)};
}

}  // namespace tare
