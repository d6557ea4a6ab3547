// The keys in onnx.proto that tare reads.
#pragma once

#include "analyzer/support/protobuf.h"

namespace tare::onnx_keys {

using protobuf::nested;
using protobuf::number;

enum ModelKey {
  model_ir_version = number(1),
  model_doc_string = nested(6),
  model_graph = nested(7),
  model_opset = nested(8),
  model_function = nested(25)
};
enum OpsetKey { opset_domain = nested(1), opset_version = number(2) };
enum GraphKey {
  graph_node = nested(1),
  graph_initializer = nested(5),
  graph_doc_string = nested(10),
  graph_input = nested(11),
  graph_output = nested(12),
  graph_value_info = nested(13)
};
enum NodeKey {
  node_input = nested(1),
  node_output = nested(2),
  node_op_type = nested(4),
  node_attribute = nested(5),
  node_doc_string = nested(6),
  node_domain = nested(7),
  node_metadata = nested(9)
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
enum TensorKey {
  tensor_dimension = number(1),
  tensor_dimensions = nested(1),
  tensor_doc_string = nested(12),
  tensor_data_type = number(2),
  tensor_name = nested(8),
  tensor_external_data = nested(13)
};
enum EntryKey { entry_key = nested(1), entry_value = nested(2) };
enum ValueKey {
  value_name = nested(1),
  value_type = nested(2),
  value_doc_string = nested(3),
  value_metadata = nested(4)
};
enum TypeKey { type_tensor = nested(1), type_element = number(1) };

}  // namespace tare::onnx_keys
