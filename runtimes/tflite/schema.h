// The parts of schema.fbs that tare reads.
#pragma once

#include "analyzer/ml/flat_table.h"
#include "analyzer/ml/model_bytes.h"
#include "analyzer/ml/op_id.h"
#include "analyzer/support/limits.h"

namespace tare::tflite_schema {

enum ModelSlot {
  model_version = 0,
  model_operator_codes = 1,
  model_subgraphs = 2,
  model_buffers = 4,
  model_metadata = 6
};
enum CodeSlot { code_deprecated_builtin = 0, code_custom = 1, code_version = 2, code_builtin = 3 };
enum SubgraphSlot { subgraph_tensors = 0, subgraph_inputs = 1, subgraph_outputs = 2, subgraph_operators = 3 };
enum OperatorSlot {
  operator_code = 0,
  operator_inputs = 1,
  operator_outputs = 2,
  operator_custom_options = 5,
  operator_intermediates = 8
};
enum TensorSlot { tensor_shape = 0, tensor_type = 1, tensor_buffer = 2, tensor_name = 3 };
enum BufferSlot { buffer_data = 0, buffer_offset = 1, buffer_size = 2 };
enum MetadataSlot { metadata_name = 0, metadata_buffer = 1 };

struct OperatorCode {
  OpId op;
  int version = 1;
};

OperatorCode read_code(const FlatTable& table);

// Empty for a type newer than the table.
std::string_view type_name(uint8_t code);

// Large models keep it behind the FlatBuffer. Nothing if this one does not.
std::optional<Bytes> data_by_offset(const FlatTable& buffer, Bytes file);

StoredWeights list_weights(Bytes bytes, const Limits& limits);

}  // namespace tare::tflite_schema
