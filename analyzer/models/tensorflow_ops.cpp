#include "analyzer/models/tensorflow_ops.h"

#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

const std::vector<std::vector<std::string_view>>& op_rows() {
  static const auto rows = upstream_rows("tensorflow_ops.tsv");
  return rows;
}

}  // namespace

const KnownOps& known_tensorflow_ops() {
  static const KnownOps known = [] {
    KnownOps ops;
    for (const auto& row : op_rows()) ops.add(row[0], row[0]);
    return ops;
  }();
  return known;
}

std::vector<OpId> tensorflow_ops() {
  std::vector<OpId> ops;
  for (const auto& row : op_rows()) ops.push_back({"", std::string(row[0])});
  return ops;
}

bool is_upstream_tensorflow_op(std::string_view name) {
  return known_tensorflow_ops().find(name) == name;
}

}  // namespace tare
