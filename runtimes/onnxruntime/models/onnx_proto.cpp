#include "runtimes/onnxruntime/models/onnx_proto.h"

#include "analyzer/support/error.h"
#include "analyzer/support/protobuf.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/onnx_keys.h"
#include "runtimes/onnxruntime/models/types.h"

namespace tare {
namespace {

using namespace protobuf;
using namespace onnx_keys;

void read_opset(const pbf_reader& opset, std::map<std::string, int>& opsets) {
  opsets[onnx_domain(first_text(opset, opset_domain))] = static_cast<int>(first_number(opset, opset_version));
}

void declare(std::string_view name, int64_t type_code, OnnxGraph& graph) {
  std::string& type = graph.declared_types[name];
  if (type.empty()) type = onnx_tensor_type(type_code);
}

void note_external_file(const pbf_reader& tensor, ExternalFiles& files) {
  const ExternalData data = external_data_of(tensor);
  if (!data.file.empty()) files[data.file] = std::max(files[data.file], data.offset + data.length);
}

OnnxGraph read_graph(pbf_reader reader, unsigned depth, const Limits& limits);

void read_attribute(pbf_reader reader, OnnxNode& node, unsigned depth, const Limits& limits) {
  const std::string_view name = first_text(reader, attribute_name);
  if (name == "to" || name == "dtype")
    node.attribute_type = onnx_tensor_type(first_number(reader, attribute_integer));
  if (name == "value") {
    note_external_file(first_message(reader, attribute_tensor), node.external_files);
    node.attribute_type =
        onnx_tensor_type(first_number(first_message(reader, attribute_tensor), tensor_data_type));
  }
  while (reader.next()) {
    if (reader.tag_and_type() == attribute_graph || reader.tag_and_type() == attribute_graphs) {
      node.subgraphs.push_back(read_graph(reader.get_message(), depth + 1, limits));
    } else {
      reader.skip();
    }
  }
}

OnnxNode read_node(pbf_reader reader, unsigned depth, const Limits& limits) {
  OnnxNode node{.op = {.domain = std::string(onnx_default_domain)}};
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case node_input: node.inputs.push_back(text_of(reader)); break;
      case node_output: node.outputs.push_back(text_of(reader)); break;
      case node_op_type: node.op.name = text_of(reader); break;
      case node_domain: node.op.domain = onnx_domain(text_of(reader)); break;
      case node_attribute: read_attribute(reader.get_message(), node, depth, limits); break;
      default: reader.skip();
    }
  }
  if (node.op.name.empty()) throw Error("a node has no op type");
  return node;
}

OnnxGraph read_graph(pbf_reader reader, unsigned depth, const Limits& limits) {
  check_model_depth(depth, limits);
  OnnxGraph graph;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case graph_node: graph.nodes.push_back(read_node(reader.get_message(), depth, limits)); break;
      case graph_initializer: {
        const pbf_reader tensor = reader.get_message();
        declare(first_text(tensor, tensor_name), first_number(tensor, tensor_data_type), graph);
        note_external_file(tensor, graph.external_files);
        break;
      }
      case graph_input:
      case graph_output:
      case graph_value_info: {
        const bool is_output = reader.tag_and_type() == graph_output;
        const pbf_reader value = reader.get_message();
        if (is_output) graph.outputs.insert(first_text(value, value_name));
        const pbf_reader tensor = first_message(first_message(value, value_type), type_tensor);
        declare(first_text(value, value_name), first_number(tensor, type_element), graph);
        break;
      }
      default: reader.skip();
    }
  }
  return graph;
}

OnnxFunction read_function(pbf_reader reader, const Limits& limits) {
  OnnxFunction function{.id = {.domain = std::string(onnx_default_domain)}};
  OnnxNode defaults;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case function_name: function.id.name = text_of(reader); break;
      case function_domain: function.id.domain = onnx_domain(text_of(reader)); break;
      case function_node: function.body.nodes.push_back(read_node(reader.get_message(), 0, limits)); break;
      case function_opset: read_opset(reader.get_message(), function.opsets); break;
      case function_attribute: read_attribute(reader.get_message(), defaults, 0, limits); break;
      default: reader.skip();
    }
  }
  function.default_subgraphs = std::move(defaults.subgraphs);
  return function;
}

OnnxFile read_file(pbf_reader reader, const Limits& limits) {
  OnnxFile file;
  file.ir_version = static_cast<int>(first_number(reader, model_ir_version));
  int graphs = 0;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case model_graph:
        file.graph = read_graph(reader.get_message(), 0, limits);
        ++graphs;
        break;
      case model_opset: read_opset(reader.get_message(), file.opsets); break;
      case model_function: file.functions.push_back(read_function(reader.get_message(), limits)); break;
      default: reader.skip();
    }
  }
  if (graphs != 1) throw Error("it has {} graphs", graphs);
  if (file.opsets.empty()) throw Error("it names no opset");
  return file;
}

}  // namespace

ExternalData external_data_of(const pbf_reader& tensor) {
  constexpr uint64_t largest = uint64_t{1} << 48;
  ExternalData data;
  for (const pbf_reader& entry : all_messages(tensor, tensor_external_data)) {
    const std::string_view key = first_text(entry, entry_key);
    const std::string_view value = first_text(entry, entry_value);
    const uint64_t count = std::min(whole_number<uint64_t>(value).value_or(0), largest);
    if (key == "location") data.file = value;
    if (key == "offset") data.offset = count;
    if (key == "length") data.length = count;
  }
  return data;
}

OnnxFile parse_onnx(Bytes bytes, const Limits& limits) {
  try {
    return read_file(message_in(as_text(bytes)), limits);
  } catch (const protozero::exception&) {
    throw Error("truncated or damaged");
  }
}

}  // namespace tare
