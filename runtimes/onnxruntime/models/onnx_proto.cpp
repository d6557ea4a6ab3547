#include "runtimes/onnxruntime/models/onnx_proto.h"

#include "analyzer/support/error.h"
#include "analyzer/support/protobuf.h"
#include "runtimes/onnxruntime/models/types.h"

namespace tare {
namespace {

using namespace protobuf;

enum ModelKey {
  model_ir_version = number(1),
  model_graph = nested(7),
  model_opset = nested(8),
  model_function = nested(25)
};
enum OpsetKey { opset_domain = nested(1), opset_version = number(2) };
enum GraphKey {
  graph_node = nested(1),
  graph_initializer = nested(5),
  graph_input = nested(11),
  graph_output = nested(12),
  graph_value_info = nested(13)
};
enum NodeKey {
  node_input = nested(1),
  node_output = nested(2),
  node_op_type = nested(4),
  node_attribute = nested(5),
  node_domain = nested(7)
};
enum AttributeKey {
  attribute_name = nested(1),
  attribute_integer = number(3),
  attribute_tensor = nested(5),
  attribute_graph = nested(6),
  attribute_graphs = nested(11)
};
enum FunctionKey {
  function_name = nested(1),
  function_node = nested(7),
  function_opset = nested(9),
  function_domain = nested(10),
  function_attribute = nested(11)
};
enum TensorKey { tensor_data_type = number(2), tensor_name = nested(8), tensor_external_data = nested(13) };
enum EntryKey { entry_key = nested(1), entry_value = nested(2) };
enum ValueKey { value_name = nested(1), value_type = nested(2) };
enum TypeKey { type_tensor = nested(1), type_element = number(1) };

void read_opset(const pbf_reader& opset, std::map<std::string, int>& opsets) {
  opsets[onnx_domain(first_text(opset, opset_domain))] = static_cast<int>(first_number(opset, opset_version));
}

void declare(std::string_view name, int64_t type_code, OnnxGraph& graph) {
  std::string& type = graph.declared_types[name];
  if (type.empty()) type = onnx_tensor_type(type_code);
}

void note_external_file(const pbf_reader& tensor, std::set<std::string_view>& files) {
  for (const pbf_reader& entry : all_messages(tensor, tensor_external_data)) {
    if (first_text(entry, entry_key) == "location") files.insert(first_text(entry, entry_value));
  }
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

OnnxFile parse_onnx(Bytes bytes, const Limits& limits) {
  try {
    return read_file(message_in(as_text(bytes)), limits);
  } catch (const protozero::exception&) {
    throw Error("truncated or damaged");
  }
}

}  // namespace tare
