#include "runtimes/nd4j/dl4j_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/nd4j/ops.h"

namespace tare {
namespace {

enum Column { kind_column, names_column, condition_column, inference_column, training_column };

const std::vector<std::vector<std::string_view>>& rows() {
  static const auto all = runtime_table("nd4j/data/dl4j_parts.tsv");
  return all;
}

bool holds(std::string_view condition, const Dl4jParts::Settings& settings) {
  if (condition == "-") return true;
  const auto parts = split(condition, '=');
  const auto value = settings ? settings(std::string(parts[0])) : std::nullopt;
  return parts.size() == 1 ? value.has_value() : !value || folded(*value) == folded(parts[1]);
}

Model model_of(const std::set<std::string>& words, const std::set<std::string>& unknown) {
  Model model;
  std::set<std::string> ops;
  for (const std::string& word : words) (nd4j_type(word) == word ? model.types : ops).insert(word);
  model.ops = nd4j_model_ops(ops);
  if (!unknown.empty())
    model.gap =
        fmt::format("tare does not know the ops of {}", join_some({unknown.begin(), unknown.end()}, 3));
  return model;
}

}  // namespace

bool Dl4jParts::add(std::string_view kind, std::string_view name, const Settings& settings) {
  const std::string wanted = folded(name);
  bool is_known = false;
  for (const auto& row : rows()) {
    if (row[kind_column] != kind || std::ranges::count(split(row[names_column], ' '), wanted, folded) == 0)
      continue;
    is_known = true;
    if (!holds(row[condition_column], settings)) continue;
    for (const Column column : {inference_column, training_column}) {
      for (const std::string_view word : split(row[column], ' ')) {
        if (word != "-") need(word.substr(word.starts_with('?') ? 1 : 0), column == training_column);
      }
    }
  }
  return is_known;
}

void Dl4jParts::need(std::string_view word, bool only_to_train) {
  if (!only_to_train) inference_.words.emplace(word);
  training_.words.emplace(word);
}

void Dl4jParts::lack(const std::string& what, bool only_to_train) {
  if (!only_to_train) inference_.unknown.insert(what);
  training_.unknown.insert(what);
}

Model Dl4jParts::finish() const {
  Model model = model_of(inference_.words, inference_.unknown);
  model.when_trained = std::make_shared<const Model>(model_of(training_.words, training_.unknown));
  return model;
}

bool is_occasional_dl4j_op(std::string_view op) {
  const std::string marked = "?" + std::string(op);
  // An op that one layer is sure to run is nearly always there for that layer.
  const auto lists = [](std::string_view word) {
    return std::ranges::any_of(rows(), [&](const auto& row) {
      return std::ranges::count(split(row[inference_column], ' '), word) != 0 ||
             std::ranges::count(split(row[training_column], ' '), word) != 0;
    });
  };
  return lists(marked) && !lists(op);
}

}  // namespace tare
