// One NodeDef, as a TensorFlow graph holds it and as a Flex op in a .tflite file does.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ml/model.h"
#include "analyzer/ml/model_bytes.h"
#include "analyzer/support/protobuf.h"

namespace tare {

// Keys in node_def.proto.
enum NodeKey {
  node_name = protobuf::nested(1),
  node_op = protobuf::nested(2),
  node_input = protobuf::nested(3),
  node_attribute = protobuf::nested(5),
  node_debug_info = protobuf::nested(6)
};

// NodeTypes::version, which TensorFlow has no other use for, of a node that the graph never reaches.
constexpr int in_uncalled_function = -1;

// Every view points into the file.
struct TensorflowNode {
  std::string_view name;
  std::string_view op;
  std::vector<std::string_view> inputs;
  // `constraints` has the attributes that hold one type, such as {"T", "float"}. One left at its default may
  // be absent.
  NodeTypes types;
  std::vector<std::string_view> functions;  // that its attributes name
  std::optional<std::vector<int64_t>> shape;
  std::vector<std::string_view> attributes;
  std::string_view value;  // a constant's TensorProto
  std::string_view debug_text;
};

// Throws Error if it is damaged, or names no op.
TensorflowNode read_tensorflow_node(std::string_view message);

// "float", "int32", "half": as TensorFlow prints a DataType. A reference type has its value's name.
std::string tensorflow_type_name(int64_t code);

// Whether an op, an attribute or a device could have this name.
bool is_tensorflow_name(std::string_view name);

// The constants among the nodes of one graph or function.
void add_constants(const std::vector<TensorflowNode>& nodes, bool may_be_unused, StoredWeights& stored);

// Adds a node's types to its op's entry.
void add_node_types(const NodeTypes& node, ModelOp& op);

}  // namespace tare
