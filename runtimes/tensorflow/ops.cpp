#include "runtimes/tensorflow/ops.h"

#include "analyzer/ml/op_lists/op_names.h"
#include "runtimes/files.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

const std::vector<std::vector<std::string_view>>& op_rows() {
  static const auto rows = runtime_table("tensorflow/data/ops.tsv");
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

const Vocabulary tensorflow_vocabulary{.all_ops = tensorflow_ops,
                                       .known = known_tensorflow_ops,
                                       .resolve =
                                           [](const WrittenName& written) {
                                             return resolve_plain_name(known_tensorflow_ops(), written,
                                                                       is_tensorflow_name);
                                           },
                                       .hint = own_op_hint};

}  // namespace tare
