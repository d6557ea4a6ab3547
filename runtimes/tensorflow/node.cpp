#include "runtimes/tensorflow/node.h"

#include <algorithm>
#include <cctype>

#include "analyzer/support/error.h"
#include "analyzer/support/protobuf.h"
#include "runtimes/files.h"

namespace tare {
namespace {

using namespace protobuf;

// Keys in attr_value.proto and tensor_shape.proto.
enum EntryKey { entry_key = nested(1), entry_value = nested(2) };
enum ValueKey {
  value_list = nested(1),
  value_type = number(6),
  value_shape = nested(7),
  value_tensor = nested(8),
  value_function = nested(10)
};
enum TensorKey { tensor_dtype = number(1), tensor_shape = nested(2) };
enum ListKey { list_function = nested(9) };
enum FunctionKey { function_name = nested(1) };
enum ShapeKey { shape_dimension = nested(2), shape_unknown_rank = number(3), dimension_size = number(1) };

std::optional<std::vector<int64_t>> read_shape(const pbf_reader& shape) {
  if (first_number(shape, shape_unknown_rank) != 0) return std::nullopt;
  std::vector<int64_t> sizes;
  for (const pbf_reader& dimension : all_messages(shape, shape_dimension))
    sizes.push_back(std::max<int64_t>(first_number(dimension, dimension_size), -1));
  return sizes;
}

void read_attribute(const pbf_reader& entry, TensorflowNode& node) {
  const std::string_view name = first_text(entry, entry_key);
  const pbf_reader value = first_message(entry, entry_value);
  if (const int64_t code = first_number(value, value_type); code != 0)
    node.types.constraints[std::string(name)] = tensorflow_type_name(code);
  node.attributes.push_back(name);
  if (name == "value") node.value = first_text(value, value_tensor);
  if (name == "shape" && has_field(value, value_shape))
    node.shape = read_shape(first_message(value, value_shape));
  std::vector<pbf_reader> functions = all_messages(first_message(value, value_list), list_function);
  if (has_field(value, value_function)) functions.push_back(first_message(value, value_function));
  for (const pbf_reader& function : functions) node.functions.push_back(first_text(function, function_name));
}

}  // namespace

TensorflowNode read_tensorflow_node(std::string_view message) {
  TensorflowNode node;
  try {
    for (pbf_reader reader = message_in(message); reader.next();) {
      switch (reader.tag_and_type()) {
        case node_name: node.name = text_of(reader); break;
        case node_op: node.op = text_of(reader); break;
        case node_input: node.inputs.push_back(text_of(reader)); break;
        case node_attribute: read_attribute(reader.get_message(), node); break;
        case node_debug_info: node.debug_text = text_of(reader); break;
        default: reader.skip();
      }
    }
  } catch (const protozero::exception&) {
    throw Error("a node is damaged");
  }
  if (node.op.empty()) throw Error("a node names no op");
  return node;
}

std::string tensorflow_type_name(int64_t code) {
  static const auto rows = runtime_table("tensorflow/data/types.tsv");
  constexpr int64_t reference_offset = 100;
  const auto plain = static_cast<uint64_t>(code > reference_offset ? code - reference_offset : code);
  return plain < rows.size() ? std::string(rows[plain][1]) : fmt::format("type{}", plain);
}

bool is_tensorflow_name(std::string_view name) {
  constexpr size_t longest = 160;
  // "Addons>Gelu" is an op in a namespace.
  const auto is_allowed = [](uint8_t c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '>');
  };
  return !name.empty() && name.size() <= longest && std::ranges::all_of(name, is_allowed);
}

// A frozen graph reads each weight through an Identity, so that one's readers count in its place.
void add_constants(const std::vector<TensorflowNode>& nodes, bool may_be_unused, StoredWeights& stored) {
  const auto source_of = [](std::string_view input) {
    input.remove_prefix(input.starts_with('^') ? 1 : 0);
    return input.substr(0, input.find(':'));
  };
  std::map<std::string_view, std::string_view> passed_on;
  for (const TensorflowNode& node : nodes) {
    if (node.op == "Identity" && !node.inputs.empty()) passed_on[node.name] = source_of(node.inputs.front());
  }
  ReadersByName readers;
  for (const TensorflowNode& node : nodes) {
    for (const std::string_view input : node.inputs) {
      const auto identity = passed_on.find(source_of(input));
      auto& ops = readers[identity == passed_on.end() ? source_of(input) : identity->second];
      if (node.op != "Identity") ops.emplace(node.op);
    }
  }
  for (const TensorflowNode& node : nodes) {
    stored.debug_text.push_back(as_bytes(node.debug_text));
    if (node.op != "Const" || node.value.empty()) continue;
    const pbf_reader tensor = message_in(node.value);
    Weight weight{.name = std::string(node.name),
                  .type = tensorflow_type_name(first_number(tensor, tensor_dtype)),
                  .is_used = !may_be_unused || readers.contains(node.name)};
    weight.readers = readers[node.name];
    weight.is_float32 = weight.type == "float";
    const std::string_view values = stretch_of(tensor, {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 17});
    stored.items.push_back(
        {std::move(weight), as_bytes(values),
         read_shape(first_message(tensor, tensor_shape)).value_or(std::vector<int64_t>())});
  }
}

void add_node_types(const NodeTypes& node, ModelOp& op) {
  if (std::ranges::count(op.nodes, node) == 0) op.nodes.push_back(node);
}

}  // namespace tare
