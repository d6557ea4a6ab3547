#include "runtimes/flex/needs.h"

#include <algorithm>

#include "analyzer/ml/clues.h"
#include "runtimes/flex/runtime.h"
#include "runtimes/tensorflow/needs.h"

namespace tare {
namespace {

// A Flex library that no model calls needs nothing at all.
void close_flex_needs(const Instance* /*library*/, NeedTable& table) {
  if (!table.so_far().empty()) add_tensorflow_ops("flex", table);
}

void select_flex_ops(const Model& model, std::vector<ModelOp>& ops) {
  if (model.runtime == &flex_runtime)
    for (ModelOp& op : ops) op.op.domain = "flex";
  std::erase_if(ops, [](const ModelOp& op) { return op.op.domain != "flex"; });
}

}  // namespace

std::vector<OpId> flex_ops_of(const Model& model) {
  std::vector<OpId> ops;
  for (const ModelOp& op : model.ops)
    if (op.op.domain == "flex") ops.push_back(op.op);
  return ops;
}

bool has_flex_delegate(const Library& library) {
  const auto creates_it = [](const std::string& symbol) {
    return symbol == "TF_AcquireFlexDelegate" ||
           symbol.starts_with("Java_org_tensorflow_lite_flex_FlexDelegate_");
  };
  if (std::ranges::any_of(library.exports, creates_it)) return true;
  if (!library.runtime) return false;
  return library.holds(flex_runtime) ||
         (library.runtime->embedded && library.image && has_text(*library.image, {"TfLiteFlexDelegate"}));
}

const NeedRules flex_needs{.select_ops = select_flex_ops,
                           .close_needs = close_flex_needs,
                           .retention_of = retention_by_types,
                           .check_op = check_tensorflow_op};

}  // namespace tare
