#include "runtimes/nd4j/ops.h"

#include <algorithm>
#include <map>

#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/nd4j/runtime.h"
#include "runtimes/tensorflow/node.h"

namespace tare {
namespace {

std::vector<std::string_view> words_of(std::string_view cell) {
  return cell == "-" ? std::vector<std::string_view>() : split(cell, ' ');
}

struct OpFacts {
  std::map<std::string_view, std::vector<std::string_view>> calls;  // has every op
  std::map<std::string_view, std::string_view> op_by_synonym;
};

const OpFacts& facts() {
  static const OpFacts all = [] {
    OpFacts result;
    for (const auto& row : runtime_table("nd4j/data/ops.tsv")) {
      result.calls[row.at(0)] = words_of(row.at(2));
      for (const std::string_view synonym : words_of(row.at(1))) result.op_by_synonym[synonym] = row[0];
    }
    return result;
  }();
  return all;
}

const std::vector<std::vector<std::string_view>>& guard_rows() {
  static const auto rows = runtime_table("nd4j/data/guards.tsv");
  return rows;
}

bool matches(std::string_view pattern, std::string_view op) {
  return pattern.ends_with('*') ? op.starts_with(pattern.substr(0, pattern.size() - 1)) : op == pattern;
}

}  // namespace

std::optional<std::string> nd4j_type(std::string_view name) {
  static const std::map<std::string, std::string> other_names = {
      {"float", "float32"}, {"float64", "double"}, {"half", "float16"}, {"bfloat", "bfloat16"},
      {"byte", "int8"},     {"short", "int16"},    {"int", "int32"},    {"long", "int64"},
      {"ubyte", "uint8"},   {"utf8", "utf8"},      {"utf16", "utf16"},  {"utf32", "utf32"}};
  std::string lower = lower_case(name);
  if (std::ranges::count(nd4j_numeric_types, lower) != 0) return lower;
  return other_names.contains(lower) ? std::optional(other_names.at(lower)) : std::nullopt;
}

std::vector<OpId> nd4j_ops() {
  std::vector<OpId> ops;
  for (const auto& [name, calls] : facts().calls) ops.push_back({"", std::string(name)});
  return ops;
}

bool is_nd4j_op(std::string_view name) {
  return facts().calls.contains(name);
}

std::string nd4j_op_name(std::string_view name) {
  const auto synonym = facts().op_by_synonym.find(name);
  return std::string(is_nd4j_op(name) || synonym == facts().op_by_synonym.end() ? name : synonym->second);
}

const KnownOps& known_nd4j_ops() {
  static const KnownOps known = [] {
    KnownOps ops;
    for (const auto& [op, calls] : facts().calls) ops.add(op, op);
    for (const auto& [synonym, op] : facts().op_by_synonym) ops.add(synonym, op);
    return ops;
  }();
  return known;
}

std::vector<std::string_view> nd4j_ops_called_by(std::string_view op) {
  return is_nd4j_op(op) ? facts().calls.at(op) : std::vector<std::string_view>();
}

std::string nd4j_guard_of(std::string_view op) {
  for (const auto& row : guard_rows()) {
    if (row[1] != "-" && matches(row[0], op)) return std::string(row[1]);
  }
  for (const std::string_view suffix : {"_bp", "_grad"}) {
    if (op.ends_with(suffix)) return std::string(op.substr(0, op.size() - suffix.size()));
  }
  return std::string(op);
}

std::set<std::string> nd4j_guards_for(std::string_view op) {
  const std::string own = nd4j_guard_of(op);
  std::set<std::string> guards{own};
  for (const auto& row : guard_rows()) {
    if (!matches(row[0], op) && !matches(row[0], own)) continue;
    for (const std::string_view guard : words_of(row[2])) guards.emplace(guard);
  }
  return guards;
}

std::vector<ModelOp> nd4j_model_ops(const std::set<std::string>& names) {
  std::set<std::string> resolved;
  for (const std::string& name : names) resolved.insert(nd4j_op_name(name));
  std::vector<ModelOp> ops;
  ops.reserve(resolved.size());
  for (const std::string& name : resolved) ops.push_back({.op = {"", name}});
  return ops;
}

const Vocabulary nd4j_vocabulary{.all_ops = nd4j_ops,
                                 .known = known_nd4j_ops,
                                 .resolve =
                                     [](const WrittenName& written) {
                                       return resolve_plain_name(known_nd4j_ops(), written,
                                                                 is_tensorflow_name);
                                     },
                                 .hint = own_op_hint};

}  // namespace tare
