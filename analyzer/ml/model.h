#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <any>
#include "analyzer/ml/op_id.h"
#include "analyzer/package/location.h"
#include "analyzer/support/bytes.h"

namespace tare {

// The types of one node, such as "tensor(float)". An absent or unknown type is an empty string.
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
  std::set<int> versions;            // its own versions, or opsets; empty if not stated
  std::set<std::string> types;       // element types that its nodes read or write, as far as known
  std::vector<NodeTypes> nodes;      // the distinct ones, where kernels are chosen by type
  std::set<std::string> attributes;  // that its nodes set, where the runtime refuses an unknown one
  bool all_types_known = false;      // whether `types` and `nodes` leave nothing out
};

// A tensor that the app feeds to a model, or reads from it.
struct Port {
  std::string name;
  std::string type;                           // in the runtime's own spelling; empty if not stated
  std::optional<std::vector<int64_t>> shape;  // a free dimension is -1; none if the rank is not stated
};

struct ModelBytes;
struct ModelFormat;
struct Runtime;

// What a model, or an --ops file, needs from a runtime.
struct Model {
  std::string path;  // its location's
  Location location;
  const ModelFormat* format = nullptr;  // null for a file that only may be a model
  const Runtime* runtime = nullptr;     // that loads it; null if nothing says
  uint64_t bytes = 0;
  bool readable = true;      // false: recognised as a model, but its ops could not be read
  bool is_given = false;     // the user named it, by --model or --ops or as an INPUT; otherwise it was found
  std::vector<ModelOp> ops;  // sorted, one per op
  // True if the runtime's optimiser has yet to run on it, and so may call for more ops.
  bool optimised_at_load = false;
  std::map<std::string, int> opsets;  // by domain
  std::set<std::string> types;        // the element types of its values, as far as known
  // The pairs of a float node's op and that of the only node that reads its result.
  std::set<std::pair<std::string, std::string>> chained_ops;
  // The files that hold its weights, by their paths from its folder, with the least size of each.
  std::map<std::string, uint64_t> external_files;
  bool has_weights_by_offset = false;           // behind its FlatBuffer
  std::shared_ptr<const ModelBytes> breakdown;  // null if its format has none
  std::optional<int> format_version;
  Blob file;  // its bytes, if AnalysisRequest::keep_model_files
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  // What it needs if it is trained too; analyze() puts that in its place if asked.
  std::shared_ptr<const Model> when_trained;
  std::string gap;                  // why ops may be only a part of what it needs; empty if they are all
  std::set<std::string> delegates;  // the backends that parts of it were compiled for
  std::string part;                 // which of a model's several files it is; empty if it is the whole
  std::string contents;             // "12 tensors", where a count of ops would not describe it
  std::any details;                 // what only its runtime's own code reads

  bool is_op_list() const;
  std::string_view format_name() const;
};

extern const ModelFormat op_list_format;

// `format` may be null.
Model unreadable_model(const Location& location, const ModelFormat* format, uint64_t bytes);

}  // namespace tare
