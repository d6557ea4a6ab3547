#include "tests/unit/runtimes/model_builders.h"

#include <flatbuffers/flatbuffers.h>

#include <protozero/pbf_writer.hpp>

#include "analyzer/ml/find_models.h"
#include "analyzer/support/text.h"
#include "tests/unit/catch.h"

namespace tare::test {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Offset = flatbuffers::Offset<void>;

Offset table(Builder& builder, const std::vector<std::pair<int, Offset>>& offsets,
             const std::vector<std::pair<int, int32_t>>& numbers = {}) {
  const auto start = builder.StartTable();
  for (const auto& [slot, offset] : offsets) builder.AddOffset(flatbuffers::FieldIndexToOffset(slot), offset);
  // Little-endian, so a reader of a narrower field sees the same value.
  for (const auto& [slot, number] : numbers)
    builder.AddElement<int32_t>(flatbuffers::FieldIndexToOffset(slot), number, -1);
  return builder.EndTable(start);
}

Offset list(Builder& builder, const std::vector<Offset>& offsets) {
  return builder.CreateVector(offsets).Union();
}

Offset text(Builder& builder, const std::string& value) {
  return builder.CreateString(value).Union();
}

std::string finish(Builder& builder, Offset root, const char* magic) {
  builder.Finish(root, magic);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace

std::string tflite_file(const std::vector<TfliteCode>& codes, const std::vector<std::vector<int>>& subgraphs,
                        int tensor_type) {
  Builder builder;
  const Offset weights = table(builder, {{0, builder.CreateVector(std::vector<uint8_t>(256, 7)).Union()}});
  std::vector<Offset> code_tables;
  for (const TfliteCode& code : codes) {
    const Offset name = text(builder, code.custom);
    code_tables.push_back(table(
        builder, {{1, name}},
        {{0, std::min(code.builtin, 127)}, {2, code.version}, {3, code.only_old_field ? 0 : code.builtin}}));
  }
  std::vector<Offset> graph_tables;
  for (const auto& nodes : subgraphs) {
    std::vector<Offset> operators;
    for (const int code : nodes) {
      const Offset inputs = builder.CreateVector(std::vector<int32_t>{0, -1}).Union();
      operators.push_back(table(builder, {{1, inputs}}, {{0, code}}));
    }
    const Offset tensors = list(builder, {table(builder, {}, {{1, tensor_type}})});
    graph_tables.push_back(table(builder, {{0, tensors}, {3, list(builder, operators)}}));
  }
  const Offset root = table(
      builder,
      {{1, list(builder, code_tables)}, {2, list(builder, graph_tables)}, {4, list(builder, {weights})}},
      {{0, 3}});
  return finish(builder, root, "TFL3");
}

std::string ort_file(const std::vector<OrtNode>& nodes, const std::vector<std::string>& produced,
                     const std::string& format_version) {
  Builder builder;
  std::vector<Offset> values;
  const auto declare = [&](const std::vector<int>& types) {
    std::vector<Offset> names;
    for (const int type : types) {
      names.push_back(text(builder, "v" + std::to_string(values.size())));
      const Offset info = table(builder, {{2, table(builder, {}, {{0, type}})}}, {{1, 1}});
      values.push_back(table(builder, {{0, names.back()}, {2, info}}));
    }
    return list(builder, names);
  };
  std::vector<Offset> node_tables;
  node_tables.reserve(nodes.size());
  for (const OrtNode& node : nodes) {
    node_tables.push_back(table(builder,
                                {{2, text(builder, node.domain)},
                                 {5, text(builder, node.op)},
                                 {8, declare(node.input_types)},
                                 {9, declare(node.output_types)}},
                                {{3, node.since_version}}));
  }
  std::vector<Offset> records;
  records.reserve(produced.size());
  for (const std::string& op : produced)
    records.push_back(table(builder, {{3, list(builder, {text(builder, op)})}}));
  const Offset optimizations =
      table(builder, {{0, list(builder, {table(builder, {{1, list(builder, records)}})})}});
  const Offset graph =
      table(builder, {{1, list(builder, values)}, {2, list(builder, node_tables)}, {8, optimizations}});
  const Offset root = table(builder, {{0, text(builder, format_version)}, {1, table(builder, {{7, graph}})}});
  return finish(builder, root, "ORTM");
}

std::string field(int number, const std::string& content) {
  std::string out;
  protozero::pbf_writer(out).add_bytes(number, content);
  return out;
}

std::string number_field(int number, int value) {
  std::string out;
  protozero::pbf_writer(out).add_int64(number, value);
  return out;
}

std::string onnx_node(const std::string& op, const std::vector<std::string>& inputs,
                      const std::string& output, const std::string& more_fields) {
  std::string node;
  for (const std::string& input : inputs) node += field(1, input);
  return field(1, node + field(2, output) + field(4, op) + more_fields);
}

std::string onnx_input(const std::string& name, int type) {
  return field(11, field(1, name) + field(2, field(1, number_field(1, type))));
}

std::string onnx_file(const std::string& graph, int opset) {
  return number_field(1, 8) + field(2, "test") + field(7, graph) + field(8, number_field(2, opset));
}

std::string onnx_chain(const std::vector<std::string>& ops, int opset, int type) {
  std::string graph;
  for (size_t i = 0; i < ops.size(); ++i)
    graph += onnx_node(ops[i], {std::to_string(i)}, std::to_string(i + 1));
  return onnx_file(graph + onnx_input("0", type), opset);
}

Model read_model(const std::string& file, const std::string& path) {
  std::vector<Diagnostic> diagnostics;
  const std::vector<Model> models = find_models(path, as_bytes(file), diagnostics);
  REQUIRE(models.size() == 1);
  REQUIRE(diagnostics.size() == (models[0].readable ? 0 : 1));
  return models[0];
}

std::string op_names(const Model& model) {
  std::vector<std::string> names;
  names.reserve(model.ops.size());
  for (const ModelOp& op : model.ops) names.push_back(display_name(op.op));
  return join(names, " ");
}

}  // namespace tare::test
