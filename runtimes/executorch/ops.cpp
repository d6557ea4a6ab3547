#include "runtimes/executorch/ops.h"

#include "analyzer/support/text.h"

namespace tare {
namespace {

bool is_identifier(std::string_view text) {
  return !text.empty() && is_plain_word(text);
}

}  // namespace

bool is_executorch_op_name(std::string_view text) {
  const size_t colons = text.find("::");
  if (colons == std::string_view::npos || !is_identifier(text.substr(0, colons))) return false;
  const std::string_view rest = text.substr(colons + 2);
  const size_t dot = rest.find('.');
  if (dot == std::string_view::npos) return text.starts_with("aten::") && is_identifier(rest);
  return is_identifier(rest.substr(0, dot)) && is_identifier(rest.substr(dot + 1));
}

KernelSet kernel_set_of(std::string_view op_name) {
  if (op_name.starts_with("executorch_prim::") || op_name.starts_with("aten::sym_") ||
      op_name == "aten::_local_scalar_dense")
    return KernelSet::primitive;
  const std::string_view space = op_name.substr(0, op_name.find("::"));
  if (space == "aten" || space == "dim_order_ops" || space == "et_copy") return KernelSet::selectable;
  if (space == "quantized_decomposed") return KernelSet::quantized;
  return space == "llama" ? KernelSet::llm : KernelSet::foreign;
}

}  // namespace tare
