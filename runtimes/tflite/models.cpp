// The interpreter resolves every entry of a model's operator_codes before it looks at a node, and refuses the
// model if a builtin is not registered. So a builtin code that no node uses is still needed. An unresolved
// custom op fails only when a node runs it, so those count only where a node names them.
#include <flatbuffers/flexbuffers.h>

#include "analyzer/ml/flat_table.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tflite/runtime.h"
#include "runtimes/tflite/schema.h"

namespace tare {
namespace {

using namespace tflite_schema;

constexpr uint32_t schema_version = 3;

// A Flex op's options are a FlexBuffer vector: its name, and its NodeDef. If they cannot be read, the node
// matches every kernel of the op.
NodeTypes flex_node_types(Bytes options) {
  const std::vector<uint8_t> aligned(options.begin(), options.end());
  if (!flexbuffers::VerifyBuffer(aligned.data(), aligned.size())) return {};
  const flexbuffers::Vector parts = flexbuffers::GetRoot(aligned).AsVector();
  if (parts.size() < 2) return {};
  const flexbuffers::String definition = parts[1].AsString();
  try {
    return read_tensorflow_node({definition.c_str(), definition.size()}).types;
  } catch (const Error&) {
    return {};
  }
}

// None if one of them is not a tensor of the subgraph.
std::vector<Port> read_ports(const FlatTable& subgraph, int slot) {
  const std::vector<FlatTable> tensors = subgraph.tables(subgraph_tensors);
  std::vector<Port> ports;
  for (const uint32_t index : subgraph.scalars<uint32_t>(slot)) {
    if (index >= tensors.size()) return {};
    const FlatTable& tensor = tensors[index];
    const std::vector<int32_t> shape = tensor.scalars<int32_t>(tensor_shape);
    ports.push_back({std::string(tensor.string(tensor_name)),
                     std::string(type_name(tensor.scalar<uint8_t>(tensor_type))),
                     std::vector<int64_t>(shape.begin(), shape.end())});
  }
  return ports;
}

void read_subgraph(const FlatTable& subgraph, const std::vector<OperatorCode>& codes, OpTable& ops) {
  const std::vector<FlatTable> tensors = subgraph.tables(subgraph_tensors);
  for (const FlatTable& node : subgraph.tables(subgraph_operators)) {
    const auto index = node.scalar<uint32_t>(operator_code);
    if (index >= codes.size()) throw Error("a node names operator code {} of {}", index, codes.size());
    ModelOp& op = ops[codes[index].op];
    op.versions.insert(codes[index].version);
    if (op.op.domain == "flex")
      add_node_types(flex_node_types(node.elements(operator_custom_options, 1)), op);
    for (const int slot : {operator_inputs, operator_outputs, operator_intermediates}) {
      for (const int32_t tensor : node.scalars<int32_t>(slot)) {
        if (tensor < 0) continue;  // an optional input, left out
        const auto type = static_cast<size_t>(tensor) < tensors.size()
                              ? type_name(tensors[tensor].scalar<uint8_t>(tensor_type))
                              : std::string_view();
        if (type.empty()) {
          op.all_types_known = false;
        } else {
          op.types.emplace(type);
        }
      }
    }
  }
}

// Weights come last in the file, so only this notices a download that stopped short. Returns the end of
// those kept behind the FlatBuffer, as they are in large models.
uint64_t check_weights(const FlatTable& root, Bytes bytes) {
  uint64_t end = 0;
  for (const FlatTable& buffer : root.tables(model_buffers)) {
    buffer.elements(buffer_data, 1);
    if (const auto data = data_by_offset(buffer, bytes))
      end = std::max<uint64_t>(end, data->data() + data->size() - bytes.data());
  }
  return end;
}

bool starts_like_tflite(Bytes bytes) {
  try {
    FlatBuffer buffer(bytes);
    return buffer.root().scalar<uint32_t>(model_version) == schema_version;
  } catch (const Error&) {
    return false;
  }
}

Model read_tflite(Bytes bytes, const Limits& /*limits*/) {
  FlatBuffer buffer(bytes);
  const FlatTable root = buffer.root();
  OpTable ops;
  std::vector<OperatorCode> codes;
  for (const FlatTable& table : root.tables(model_operator_codes)) {
    const OperatorCode& code = codes.emplace_back(read_code(table));
    if (code.op.domain == "builtin") ops[code.op].versions.insert(code.version);
  }
  const std::vector<FlatTable> subgraphs = root.tables(model_subgraphs);
  if (subgraphs.empty()) throw Error("it has no subgraph");
  for (const FlatTable& subgraph : subgraphs) read_subgraph(subgraph, codes, ops);
  std::vector<Port> inputs = read_ports(subgraphs.front(), subgraph_inputs);
  std::vector<Port> outputs = read_ports(subgraphs.front(), subgraph_outputs);
  const uint64_t weights_end = check_weights(root, bytes);
  return {.bytes = std::max(buffer.extent(), weights_end),
          .ops = std::move(ops).sorted(),
          .has_weights_by_offset = weights_end != 0,
          .inputs = std::move(inputs),
          .outputs = std::move(outputs)};
}

}  // namespace

const ModelFormat tflite_format{.name = "tflite",
                                .title = "TensorFlow Lite",
                                .runtime = &tflite_runtime,
                                .extensions = {"tflite", "tfl", "litertlm"},
                                .word_extensions = {"lite", "task"},
                                .is_mapped = true,
                                .magic = "TFL3",
                                .starts_like = starts_like_tflite,
                                .read = read_tflite,
                                .list_weights = list_weights,
                                .remedies = {.quantize = "templates/quantize.txt"}};

}  // namespace tare
