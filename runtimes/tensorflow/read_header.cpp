#include <algorithm>

#include "analyzer/ml/model.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/ops.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

std::string without_comments_and_spaces(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    const std::string_view end = text.starts_with("//") ? "\n" : text.starts_with("/*") ? "*/" : "";
    if (end.empty() && std::string_view(" \t\r\n\\").find(text[0]) == std::string_view::npos) code += text[0];
    text.remove_prefix(end.empty() ? 1 : std::min(text.find(end, 2), text.size() - end.size()) + end.size());
  }
  return code;
}

}  // namespace

// Upstream's generator tests each op with isequal(op, "Add") or, at first, strcmp(op, "Add").
std::optional<Model> read_registration_header(std::string_view text) {
  const std::string code = without_comments_and_spaces(text);
  if (code.find("#defineSHOULD_REGISTER_OP") == std::string::npos) return std::nullopt;
  if (code.find("#defineSHOULD_REGISTER_OP(op)true") != std::string::npos)
    throw Error("this header registers every op, so it does not say which are needed");
  constexpr std::string_view test = "(op,\"";
  OpTable ops;
  for (size_t at = code.find(test); at != std::string::npos; at = code.find(test, at)) {
    at += test.size();
    const std::string name = code.substr(at, code.find('"', at) - at);
    if (!is_tensorflow_name(name))
      throw Error("'{}' is not the name of an op", printable(name.substr(0, 60)));
    const auto op = known_tensorflow_ops().find_or_keep(name);
    if (!op) throw Error("{}", known_tensorflow_ops().objection_to(name, "custom:"));
    ops[{"", *op}].all_types_known = false;
  }
  if (code.find("#ifndef") != std::string::npos && code.find("#endif") == std::string::npos)
    throw Error("this header is cut short: it has no #endif");
  return Model{.ops = std::move(ops).sorted()};
}

}  // namespace tare
