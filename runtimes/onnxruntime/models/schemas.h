#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "analyzer/ml/model.h"

namespace tare {

// One input or output of an op.
struct OnnxParameter {
  std::string_view constraint;  // "T"; empty if it shares its type with no other
  std::string_view only_type;   // "bool", if the schema allows just one element type
  bool repeats = false;
};

// One version of an op, as ONNX or ONNX Runtime defines it.
struct OnnxSchema {
  int since_version = 1;
  std::vector<OnnxParameter> inputs;
  std::vector<OnnxParameter> outputs;
};

// Every op in runtimes/onnxruntime/data/onnx_ops.tsv, with its versions in ascending order.
const std::map<OpId, std::vector<OnnxSchema>>& onnx_schemas();

// The version in force at `opset`; null if there is none.
const OnnxSchema* find_onnx_schema(const OpId& op, int opset);

// The newest opset that the table covers in full; 0 for a domain that it does not know.
int newest_onnx_opset(std::string_view domain);

// The parameter that takes argument `index`; null if there is none.
const OnnxParameter* parameter_at(const std::vector<OnnxParameter>& parameters, size_t index);

// Adds to node.constraints what its known inputs and outputs imply.
void bind_constraints(const OnnxSchema& schema, NodeTypes& node);

}  // namespace tare
