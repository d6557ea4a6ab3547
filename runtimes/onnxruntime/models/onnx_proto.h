// The parts of onnx.proto that decide which kernels a model needs. Every view points into the file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <set>
#include "analyzer/ml/op_id.h"
#include "analyzer/support/bytes.h"
#include "analyzer/support/limits.h"

namespace tare {

struct OnnxGraph;

struct OnnxNode {
  OpId op;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::string attribute_type;  // the type that an attribute gives its output: Cast's `to`, Constant's `value`
  std::vector<OnnxGraph> subgraphs;
  std::set<std::string_view> external_files;
};

struct OnnxGraph {
  std::vector<OnnxNode> nodes;
  std::map<std::string_view, std::string> declared_types;  // by value name; empty where the file gives none
  std::set<std::string_view> outputs;
  std::set<std::string_view> external_files;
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

}  // namespace tare
