#include "analyzer/ml/op_table.h"

#include <algorithm>

namespace tare {

ModelOp& OpTable::operator[](const OpId& op) {
  return ops_.try_emplace(op, ModelOp{.op = op, .all_types_known = true}).first->second;
}

std::vector<ModelOp> OpTable::sorted() && {
  std::vector<ModelOp> result;
  result.reserve(ops_.size());
  for (auto& [id, op] : ops_) result.push_back(std::move(op));
  return result;
}

}  // namespace tare
