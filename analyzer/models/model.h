#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/models/op_id.h"
#include "analyzer/support/bytes.h"

namespace tare {

// The types of one ONNX node, spelt as "tensor(float)". An absent or unknown type is an empty string.
struct NodeTypes {
  int version = 0;  // one of ModelOp::versions
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, std::string> constraints;  // what a kernel is matched on: {"T", "tensor(float)"}

  bool operator==(const NodeTypes&) const = default;
};

// One op of a model, over all its nodes and subgraphs.
struct ModelOp {
  OpId op;
  std::set<int> versions;        // TFLite's op versions, or ONNX opsets; empty if not stated
  std::set<std::string> types;   // element types that its nodes read or write, as far as known
  std::vector<NodeTypes> nodes;  // ONNX and TensorFlow only: the distinct ones
  bool all_types_known = false;  // whether `types` and `nodes` leave nothing out
};

// A tensor that the app feeds to a model, or reads from it.
struct Port {
  std::string name;
  std::string type;                           // in the runtime's own spelling; empty if not stated
  std::optional<std::vector<int64_t>> shape;  // a free dimension is -1; none if the rank is not stated
};

struct TvmParts;

// What a model, or an --ops file, needs from a runtime.
struct Model {
  std::string path;     // a model inside another file is "<file>@0x<offset>"
  std::string format;   // as in find_models.cpp's table; "ops" for an --ops file
  std::string runtime;  // the runtime that loads it; empty if an --ops file does not say
  uint64_t bytes = 0;
  bool readable = true;      // false: recognised as a model, but its ops could not be read
  bool is_given = false;     // the user named it, by --model or --ops or as an INPUT; otherwise it was found
  std::vector<ModelOp> ops;  // sorted, one per op
  // True if ONNX Runtime's optimiser has yet to run on it, and so may call for more ops.
  bool optimised_at_load = false;
  std::map<std::string, int> opsets;  // ONNX: by domain
  std::set<std::string> types;        // .onnx: the element types of its values, as far as known
  // .onnx: the pairs of a float node's op and that of the only node that reads its result.
  std::set<std::pair<std::string, std::string>> chained_ops;
  std::vector<std::string> external_files;  // that hold its weights, by their paths from its folder
  std::optional<int> format_version;        // of an .ort file, or a .onnx file's IR version
  Blob file;                                // its bytes, if AnalysisRequest::keep_model_files
  std::vector<Port> inputs;                 // TensorFlow and TFLite only, as are `outputs`
  std::vector<Port> outputs;
  // ND4J: what it needs if it is trained too; analyze() puts that in its place if asked.
  std::shared_ptr<const Model> when_trained;
  std::string gap;                  // why ops may be only a part of what it needs; empty if they are all
  std::set<std::string> delegates;  // ExecuTorch: the backends that parts of it were compiled for
  std::shared_ptr<const TvmParts> tvm;
};

}  // namespace tare
