// The JSON that TVM's graph executor loads. Each node has one or more entries, which are its outputs; the
// shapes and types are listed by entry.
#include <nlohmann/json.hpp>

#include "analyzer/ml/json_depth.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "runtimes/tvm/models.h"
#include "runtimes/tvm/runtime.h"

namespace tare {
namespace {

using nlohmann::json;

std::vector<TvmTensor> read_entries(const json& graph) {
  const json& shapes = graph.at("attrs").at("shape").at(1);
  const json& types = graph.at("attrs").at("dltype").at(1);
  std::vector<TvmTensor> entries;
  entries.reserve(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i)
    entries.push_back({types.at(i).get<std::string>(), shapes.at(i).get<std::vector<int64_t>>()});
  return entries;
}

void flatten(TvmTensor& tensor) {
  uint64_t count = 1;
  for (const int64_t size : tensor.shape) count *= static_cast<uint64_t>(size);
  tensor.shape = {static_cast<int64_t>(count)};
}

Model read_graph(const json& graph) {
  const std::vector<TvmTensor> entries = read_entries(graph);
  const auto first_entries = graph.at("node_row_ptr").get<std::vector<size_t>>();
  const json& nodes = graph.at("nodes");
  TvmParts parts;
  OpTable ops;
  for (size_t index = 0; index < nodes.size(); ++index) {
    const json& node = nodes.at(index);
    if (node.at("op") == "null") {
      parts.tensors.emplace(node.at("name").get<std::string>(), entries.at(first_entries.at(index)));
      continue;
    }
    const json& attributes = node.at(node.contains("attrs") ? "attrs" : "attr");
    TvmCall call{attributes.at("func_name").get<std::string>()};
    if (call.function == "__nop" || call.function == "__copy") continue;  // the executor's own
    for (const json& input : node.at("inputs"))
      call.arguments.push_back(entries.at(first_entries.at(input.at(0)) + input.at(1).get<size_t>()));
    for (size_t entry = first_entries.at(index); entry < first_entries.at(index + 1); ++entry)
      call.arguments.push_back(entries.at(entry));
    ModelOp& op = ops[{"", call.function}];
    for (TvmTensor& argument : call.arguments) {
      op.types.insert(argument.type);
      if (attributes.contains("flatten_data") && attributes.at("flatten_data") == "1") flatten(argument);
    }
    parts.calls.insert(std::move(call));
  }
  return make_tvm_model(std::move(parts), std::move(ops).sorted(), 0);
}

}  // namespace

std::optional<Model> read_tvm_graph(std::string_view /*path*/, Bytes bytes, const Limits& limits) {
  const std::string_view text = as_text(bytes);
  const size_t start = text.substr(0, 256).find_first_not_of(" \t\r\n");
  // MXNet's graphs have the same keys, but no such op.
  if (start == std::string_view::npos || text[start] != '{' ||
      text.find("\"tvm_op\"") == std::string_view::npos)
    return std::nullopt;
  check_json_depth(text, limits);
  const json graph = json::parse(text, nullptr, false);
  if (graph.is_discarded() && text.find("\"func_name\"") != std::string_view::npos)
    throw Error("its JSON is truncated or damaged");
  if (!graph.contains("nodes")) return std::nullopt;
  try {
    return read_graph(graph);
  } catch (const json::exception&) {
    throw Error("it lacks a part that the graph executor needs");
  } catch (const std::out_of_range&) {
    throw Error("a node names an input that is not there");
  }
}

}  // namespace tare
