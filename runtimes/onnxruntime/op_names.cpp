#include <cctype>

#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

std::vector<OpId> onnx_ops() {
  std::vector<OpId> ops;
  for (const auto& [op, versions] : onnx_schemas()) ops.push_back(op);
  return ops;
}

const KnownOps& known_onnx_ops() {
  static const KnownOps known = [] {
    KnownOps ops;
    for (const auto& [op, versions] : onnx_schemas()) ops.add(op.name, op.name);
    return ops;
  }();
  return known;
}

std::optional<OpId> resolve_onnx(const WrittenName& written) {
  std::string_view name = written.name;
  const std::string_view domain = written.domain;
  const std::string lower = lower_case(domain);
  const std::optional<std::string> known = known_onnx_ops().find(name);
  if (domain.empty() || newest_onnx_opset(lower) != 0) {
    if (!known) return std::nullopt;
    // With no domain given, the first that has the name wins: the default one sorts first.
    for (const auto& [op, versions] : onnx_schemas()) {
      if (op.name == known && (domain.empty() || op.domain == lower)) return op;
    }
    return std::nullopt;
  }
  if (lower == "custom" || lower == "flex" || lower == "builtin") return std::nullopt;
  // "MEAN:1" is an op and its count, and "ops:MEAN" is a label and an op.
  const bool is_label = domain.find('.') == std::string_view::npos && is_common_op_name(name);
  if (is_label || (std::isalpha(static_cast<uint8_t>(name.front())) == 0 && name.front() != '_'))
    return std::nullopt;
  // "Needed ops: Add" is a heading and a name.
  if (written.text.find(' ') != std::string_view::npos) return std::nullopt;
  // Any other domain is the app's own, unless it is a slip for one that has this op.
  for (const auto& [op, versions] : onnx_schemas()) {
    if (op.name == known && !closest_spelling(domain, {op.domain}).empty()) return std::nullopt;
  }
  return OpId{std::string(domain), std::string(name)};
}

}  // namespace

const Vocabulary onnxruntime_vocabulary{
    .is_common = true, .all_ops = onnx_ops, .known = known_onnx_ops, .resolve = resolve_onnx};

}  // namespace tare
