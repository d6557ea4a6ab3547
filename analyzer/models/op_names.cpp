#include "analyzer/models/op_names.h"

#include <fmt/core.h>

#include <algorithm>

#include <cctype>
#include "analyzer/models/nd4j_ops.h"
#include "analyzer/models/onnx_schemas.h"
#include "analyzer/models/onnx_types.h"
#include "analyzer/models/spelling.h"
#include "analyzer/models/tensorflow_node.h"
#include "analyzer/models/tensorflow_ops.h"
#include "analyzer/models/tflite_op_codes.h"
#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

const std::vector<std::vector<std::string_view>>& builtin_rows() {
  static const auto rows = [] {
    auto all = upstream_rows("tflite_builtin_ops.tsv");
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

struct WrittenName {
  std::string_view domain;
  std::string_view name;
};

WrittenName split_domain(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {"", text};
  return {trim(text.substr(0, colon)), trim(text.substr(colon + 1))};
}

std::optional<OpId> in_domain(std::string_view domain, std::optional<std::string> name) {
  return name ? std::optional(OpId{std::string(domain), std::move(*name)}) : std::nullopt;
}

// "Erf" for "flex:Erf", "FlexErf" and "custom:FlexErf"; empty for a name with no such mark.
std::string_view marked_flex_name(std::string_view written_domain, std::string_view name) {
  const std::string domain = lower_case(written_domain);
  if (domain != "flex" && domain != "custom" && !domain.empty()) return {};
  if (name.starts_with(flex_prefix)) return name.substr(flex_prefix.size());
  if (domain == "flex") return name;
  if (!domain.empty() || !lower_case(name).starts_with("flex")) return {};
  name.remove_prefix(flex_prefix.size());
  return known_tensorflow_ops().find(name) ? name : std::string_view();
}

std::optional<OpId> resolve_flex(std::string_view domain, std::string_view name) {
  const std::string_view marked = marked_flex_name(domain, name);
  if (marked.empty())
    return domain.empty() ? in_domain("flex", known_tensorflow_ops().find(name)) : std::nullopt;
  if (!is_tensorflow_name(marked)) return std::nullopt;
  if (lower_case(domain) == "custom") return OpId{"flex", std::string(marked)};
  return in_domain("flex", known_tensorflow_ops().find_or_keep(marked));
}

// A custom op's name may have spaces, but "custom:Mfcc ADD" is two ops that lack a comma.
bool runs_into_another_op(std::string_view name) {
  const std::vector<std::string_view> words = split(name, ' ');
  return std::any_of(words.begin() + 1, words.end(), [](std::string_view word) {
    return word.find(':') != std::string_view::npos || tflite_builtin_code(word);
  });
}

std::optional<OpId> resolve_tflite(std::string_view written_domain, std::string_view name) {
  if (!marked_flex_name(written_domain, name).empty()) return resolve_flex(written_domain, name);
  const std::string domain = lower_case(written_domain);
  if (domain == "custom" && !runs_into_another_op(name)) return OpId{domain, std::string(name)};
  if (!domain.empty() && domain != "builtin") return std::nullopt;
  if (auto known = known_tflite_ops().find(name)) return OpId{"builtin", std::move(*known)};
  const auto code = name == "CUSTOM" ? std::nullopt : tflite_builtin_code(name);
  return code ? std::optional(OpId{"builtin", tflite_builtin_name(*code)}) : std::nullopt;
}

std::optional<OpId> resolve_onnx(std::string_view domain, std::string_view name) {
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
  const bool is_label =
      domain.find('.') == std::string_view::npos && (known || known_tflite_ops().find(name));
  if (is_label || (std::isalpha(static_cast<uint8_t>(name.front())) == 0 && name.front() != '_'))
    return std::nullopt;
  // Any other domain is the app's own, unless it is a slip for one that has this op.
  for (const auto& [op, versions] : onnx_schemas()) {
    if (op.name == known && !closest_spelling(domain, {op.domain}).empty()) return std::nullopt;
  }
  return OpId{std::string(domain), std::string(name)};
}

// For a runtime without domains, where "custom:" only marks an op of the app's own.
template <const KnownOps& (*known)()>
std::optional<OpId> resolve_plain(std::string_view domain, std::string_view name) {
  if (domain.empty()) return in_domain("", known().find(name));
  const bool is_own = lower_case(domain) == "custom" && is_tensorflow_name(name);
  return is_own ? std::optional(OpId{"", std::string(name)}) : std::nullopt;
}

constexpr std::string_view own_op_hint = "; write an op of your own as custom:NAME";
constexpr Vocabulary table[] = {
    {"tflite", true, tflite_ops, known_tflite_ops, resolve_tflite,
     "; write a TensorFlow Lite custom op as custom:NAME"},
    {"onnxruntime", true, onnx_ops, known_onnx_ops, resolve_onnx, ""},
    {"tensorflow", false, tensorflow_ops, known_tensorflow_ops, resolve_plain<known_tensorflow_ops>,
     own_op_hint},
    {"flex", false, tensorflow_ops, known_tensorflow_ops, resolve_flex,
     "; write an op of your own as flex:NAME"},
    {"nd4j", false, nd4j_ops, known_nd4j_ops, resolve_plain<known_nd4j_ops>, own_op_hint},
};

bool is_several_names(std::string_view runtime, std::string_view text) {
  const std::string_view domain = split_domain(text).domain;
  std::vector<std::string_view> words = split(text, ' ');
  std::erase(words, "");
  return words.size() > 1 && std::ranges::all_of(words, [&](std::string_view word) {
           return resolve_op_name(runtime, word) ||
                  resolve_op_name(runtime, fmt::format("{}:{}", domain, word));
         });
}

}  // namespace

std::span<const Vocabulary> vocabularies() {
  return table;
}

std::optional<OpId> resolve_op_name(std::string_view runtime, std::string_view text) {
  const auto [domain, name] = split_domain(text);
  const auto* vocabulary = std::ranges::find(table, runtime, &Vocabulary::runtime);
  if (name.empty() || vocabulary == std::end(table)) return std::nullopt;
  std::optional<OpId> op = vocabulary->resolve(domain, name);
  // Any word may be an ONNX domain of the app's own, but "Needed ops: Add" is a heading and a name.
  const bool is_own_domain = op && runtime == "onnxruntime" && newest_onnx_opset(op->domain) == 0;
  return is_own_domain && text.find(' ') != std::string_view::npos ? std::nullopt : op;
}

std::string unknown_op_message(const std::vector<std::string_view>& runtimes, std::string_view text) {
  const auto [domain, name] = split_domain(text);
  const std::string message = fmt::format("unknown op '{}'", printable(text));
  const std::string_view marked = marked_flex_name(domain, name);
  if (is_tensorflow_name(marked) && !known_tensorflow_ops().find_or_keep(marked))
    return known_tensorflow_ops().objection_to(marked, "custom:Flex");

  const auto is_op = [&](std::string_view word) {
    return std::ranges::any_of(table, [&](const Vocabulary& each) {
      return (each.is_common || std::ranges::count(runtimes, each.runtime) != 0) && each.known().find(word);
    });
  };
  if (is_op(domain) && whole_number<uint64_t>(name)) return message + "; list the names without their counts";
  if (!domain.empty() && domain.find('.') == std::string_view::npos && is_op(name))
    return fmt::format("{}; did you mean {}?", message, name);

  std::vector<std::string> candidates;
  std::string_view hint;
  for (const Vocabulary& vocabulary : table) {
    if (std::ranges::count(runtimes, vocabulary.runtime) == 0) continue;
    if (vocabulary.known().meanings(name).size() > 1) return vocabulary.known().objection_to(name, "");
    if (is_several_names(vocabulary.runtime, text))
      return message + "; put a comma between one op and the next";
    if (hint.empty()) hint = vocabulary.hint;
    for (const OpId& op : vocabulary.all_ops())
      candidates.push_back(domain.empty() || op.domain.empty() ? op.name : op.domain + ":" + op.name);
  }
  const std::string guess = closest_spelling(text, candidates);
  return guess.empty() ? message + std::string(hint) : fmt::format("{}; did you mean {}?", message, guess);
}

OpId parse_onnx_op(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {std::string(onnx_default_domain), std::string(text)};
  return {std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))};
}

}  // namespace tare
