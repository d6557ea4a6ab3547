// A weight is a buffer, which several tensors may share. It takes the first one's name and type.
#include <utility>
#include "analyzer/support/text.h"
#include "runtimes/tflite/schema.h"

namespace tare::tflite_schema {
namespace {

void describe(const FlatTable& tensor, StoredWeights::Item& item) {
  const std::vector<int32_t> shape = tensor.scalars<int32_t>(tensor_shape);
  item.shape.assign(shape.begin(), shape.end());
  item.weight.name = tensor.string(tensor_name);
  item.weight.type = type_name(tensor.scalar<uint8_t>(tensor_type));
  item.weight.is_float32 = item.weight.type == "float32";
}

// The converter leaves a tensor of fewer than 1,024 elements as it is.
bool takes_int8(const OpId& op, const StoredWeights::Item& item) {
  return item.shape.size() >= 2 && item.data.size() >= 1024 * sizeof(float) &&
         is_one_of(op.name,
                   {"BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D", "EMBEDDING_LOOKUP", "FULLY_CONNECTED",
                    "GATHER", "LSTM", "TRANSPOSE_CONV", "UNIDIRECTIONAL_SEQUENCE_LSTM"});
}

void note_uses(const FlatTable& subgraph, const std::vector<OperatorCode>& codes, StoredWeights& stored) {
  const std::vector<FlatTable> tensors = subgraph.tables(subgraph_tensors);
  StoredWeights::Item none;
  const auto item_of = [&](uint32_t tensor) -> StoredWeights::Item& {
    const size_t buffer =
        tensor < tensors.size() ? tensors[tensor].scalar<uint32_t>(tensor_buffer) : SIZE_MAX;
    return buffer < stored.items.size() ? stored.items[buffer] : none;
  };
  std::vector<bool> is_port(tensors.size());
  for (const int slot : {subgraph_inputs, subgraph_outputs}) {
    for (const uint32_t tensor : subgraph.scalars<uint32_t>(slot)) {
      item_of(tensor).weight.is_used = true;
      if (tensor < tensors.size()) is_port[tensor] = true;
    }
  }
  for (uint32_t i = 0; i < tensors.size(); ++i) {
    if (item_of(i).weight.type.empty()) describe(tensors[i], item_of(i));
    if (!is_port[i]) stored.debug_text.push_back(tensors[i].elements(tensor_name, 1));
  }
  for (const FlatTable& node : subgraph.tables(subgraph_operators)) {
    const OpId& op = codes.at(node.scalar<uint32_t>(operator_code)).op;
    for (const uint32_t tensor : node.scalars<uint32_t>(operator_inputs)) {
      Weight& weight = item_of(tensor).weight;
      weight.is_used = true;
      weight.readers.insert(display_name(op));
      weight.can_be_int8 |= takes_int8(op, item_of(tensor));
    }
  }
}

}  // namespace

StoredWeights list_weights(Bytes bytes, const Limits& /*limits*/) {
  FlatBuffer file(bytes);
  const FlatTable root = file.root();
  StoredWeights stored;
  for (const FlatTable& buffer : root.tables(model_buffers)) {
    stored.items.push_back({{.name = "[metadata]", .is_used = false},
                            data_by_offset(buffer, bytes).value_or(buffer.elements(buffer_data, 1))});
  }
  std::vector<OperatorCode> codes;
  for (const FlatTable& table : root.tables(model_operator_codes)) codes.push_back(read_code(table));
  for (const FlatTable& subgraph : root.tables(model_subgraphs)) note_uses(subgraph, codes, stored);
  for (const FlatTable& entry : root.tables(model_metadata)) {
    const auto buffer = entry.scalar<uint32_t>(metadata_buffer);
    if (buffer < stored.items.size() && entry.string(metadata_name) == "debug_metadata")
      stored.debug_text.push_back(std::exchange(stored.items[buffer].data, {}));
  }
  // One that is no tensor's is metadata.
  for (StoredWeights::Item& item : stored.items) item.weight.is_used |= item.weight.type.empty();
  return stored;
}

}  // namespace tare::tflite_schema
