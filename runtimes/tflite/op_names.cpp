#include <algorithm>

#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/flex/op_names.h"
#include "runtimes/tflite/op_codes.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

const std::vector<std::vector<std::string_view>>& builtin_rows() {
  static const auto rows = [] {
    auto all = runtime_table("tflite/data/builtin_ops.tsv");
    std::erase_if(all, [](const auto& row) { return row[1] == "CUSTOM"; });
    return all;
  }();
  return rows;
}

std::vector<OpId> tflite_ops() {
  std::vector<OpId> ops;
  for (const auto& row : builtin_rows()) ops.push_back({"builtin", std::string(row[1])});
  return ops;
}

const KnownOps& known_tflite_ops() {
  static const KnownOps known = [] {
    KnownOps ops;
    for (const auto& row : builtin_rows()) ops.add(row[1], row[1]);
    return ops;
  }();
  return known;
}

// A custom op's name may have spaces, but "custom:Mfcc ADD" is two ops that lack a comma.
bool runs_into_another_op(std::string_view name) {
  const std::vector<std::string_view> words = split(name, ' ');
  return std::any_of(words.begin() + 1, words.end(), [](std::string_view word) {
    return word.find(':') != std::string_view::npos || tflite_builtin_code(word);
  });
}

std::optional<OpId> resolve_tflite(const WrittenName& written) {
  std::string_view name = written.name;
  if (!marked_flex_name(written).empty()) return resolve_flex(written);
  const std::string domain = lower_case(written.domain);
  if (domain == "custom" && !runs_into_another_op(name)) return OpId{domain, std::string(name)};
  if (!domain.empty() && domain != "builtin") return std::nullopt;
  if (auto known = known_tflite_ops().find(name)) return OpId{"builtin", std::move(*known)};
  const auto code = name == "CUSTOM" ? std::nullopt : tflite_builtin_code(name);
  return code ? std::optional(OpId{"builtin", tflite_builtin_name(*code)}) : std::nullopt;
}

std::vector<OpId> upstream_custom_ops() {
  std::vector<OpId> ops;
  for (const auto& row : runtime_table("tflite/data/kernels.tsv"))
    ops.push_back({std::string(row[0]), std::string(row[1])});
  return ops;
}

}  // namespace

const Vocabulary tflite_vocabulary{.is_common = true,
                                   .all_ops = tflite_ops,
                                   .known = known_tflite_ops,
                                   .resolve = resolve_tflite,
                                   .hint = "; write a TensorFlow Lite custom op as custom:NAME",
                                   .custom_ops = upstream_custom_ops};

}  // namespace tare
