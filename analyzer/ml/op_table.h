#pragma once

#include <map>
#include <vector>

#include "analyzer/ml/model.h"

namespace tare {

// A model's ops while its nodes are being read.
class OpTable {
 public:
  // The op's entry, which starts out with all its types known.
  ModelOp& operator[](const OpId& op);

  std::vector<ModelOp> sorted() &&;

 private:
  std::map<OpId, ModelOp> ops_;
};

}  // namespace tare
