// The parts of onnx.proto that decide which kernels a model needs. Every view points into the file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <set>
#include "analyzer/ml/model_bytes.h"
#include "analyzer/ml/op_id.h"
#include "analyzer/support/bytes.h"
#include "analyzer/support/limits.h"
#include "analyzer/support/protobuf.h"

namespace tare {

struct OnnxGraph;

using ExternalFiles = std::map<std::string_view, uint64_t>;  // as Model::external_files

struct ExternalData {
  std::string_view file;  // empty if the tensor holds its own
  uint64_t offset = 0;
  uint64_t length = 0;  // 0 if not stated
};

ExternalData external_data_of(const protobuf::pbf_reader& tensor);

struct OnnxNode {
  OpId op;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::string attribute_type;  // the type that an attribute gives its output: Cast's `to`, Constant's `value`
  std::vector<OnnxGraph> subgraphs;
  ExternalFiles external_files;
};

struct OnnxGraph {
  std::vector<OnnxNode> nodes;
  std::map<std::string_view, std::string> declared_types;  // by value name; empty where the file gives none
  std::set<std::string_view> outputs;
  ExternalFiles external_files;
};

struct OnnxFunction {
  OpId id;
  std::map<std::string, int> opsets;
  OnnxGraph body;
  std::vector<OnnxGraph> default_subgraphs;
};

struct OnnxFile {
  int ir_version = 0;
  std::map<std::string, int> opsets;
  OnnxGraph graph;
  std::vector<OnnxFunction> functions;
};

// Throws Error unless all of `bytes` is a ModelProto with a graph and an opset.
OnnxFile parse_onnx(Bytes bytes, const Limits& limits);

StoredWeights list_onnx_weights(Bytes bytes, const Limits& limits);

}  // namespace tare
