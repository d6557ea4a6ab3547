// Where a model's own bytes go. Each format lists its weights, and the rest is worked out here.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzer/support/bytes.h"

namespace tare {

// A stored tensor, or other data that the graph refers to.
struct Weight {
  std::string name;
  std::string type;  // in the runtime's spelling; empty if it is no tensor
  uint64_t bytes = 0;
  std::set<std::string> readers;  // the ops
  bool is_used = true;
  bool is_float32 = false;
  bool can_be_int8 = false;   // a matrix of an op that upstream's quantizer takes
  std::string external_file;  // empty if it is in the model's own
  std::string same_as;        // an earlier one with the same type, shape and bytes
};

// As a format finds them. The views point into the model.
struct StoredWeights {
  struct Item {
    Weight weight;
    Bytes data;  // empty if it is in another file
    std::vector<int64_t> shape;
  };
  std::vector<Item> items;
  std::vector<Bytes> debug_text;
};

struct Waste {
  uint64_t bytes = 0;
  uint64_t download_bytes = 0;
};

// No two weights overlap. What they and the debug text leave of the file is the graph.
struct ModelBytes {
  std::vector<Weight> weights;  // largest first
  Waste repeated;
  Waste unused;
  Waste debug_text;
};

ModelBytes account_for(StoredWeights stored);

// The ops that read each value, by its name.
using ReadersByName = std::map<std::string_view, std::set<std::string>>;

}  // namespace tare
