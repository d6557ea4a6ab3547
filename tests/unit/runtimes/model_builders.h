// Small model files, written with the formats' own libraries.
#pragma once

#include <string>
#include <vector>

#include "analyzer/ml/model.h"

namespace tare::test {

// Builtin codes.
constexpr int add = 0, conv_2d = 3, softmax = 25, custom = 32, gelu = 150;

struct TfliteCode {
  int builtin = 0;
  int version = 1;
  std::string custom;
  bool only_old_field = false;  // as converters wrote before 2020
};

// Each subgraph lists its nodes by index into `codes`. Every node reads one tensor of `tensor_type`.
std::string tflite_file(const std::vector<TfliteCode>& codes, const std::vector<std::vector<int>>& subgraphs,
                        int tensor_type = 0);

struct OrtNode {
  std::string domain;
  std::string op;
  int since_version = 1;
  std::vector<int> input_types;  // TensorProto's codes
  std::vector<int> output_types;
};

// `produced` are the op identifiers of one runtime-optimisation record.
std::string ort_file(const std::vector<OrtNode>& nodes, const std::vector<std::string>& produced = {},
                     const std::string& format_version = "6");

// These return protobuf fields, to be joined with +.
std::string field(int number, const std::string& content);
std::string number_field(int number, int value);
std::string onnx_node(const std::string& op, const std::vector<std::string>& inputs,
                      const std::string& output, const std::string& more_fields = "");
std::string onnx_input(const std::string& name, int type);
std::string onnx_file(const std::string& graph, int opset);

// A chain of these ops over one input.
std::string onnx_chain(const std::vector<std::string>& ops, int opset, int type = 1);

// The only model in the file.
Model read_model(const std::string& file, const std::string& path = "model");

// As display_name() gives them, joined by spaces.
std::string op_names(const Model& model);

}  // namespace tare::test
