#include <set>

#include "analyzer/ml/model.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/nd4j/ops.h"
#include "runtimes/nd4j/runtime.h"

namespace tare {
namespace {

// What follows each `lead` on its line, whatever the case of the lead.
std::vector<std::string_view> texts_after(std::string_view text, std::string_view lead) {
  const std::string lower = lower_case(text);
  std::vector<std::string_view> texts;
  for (size_t at = lower.find(lead); at != std::string::npos; at = lower.find(lead, at)) {
    at += lead.size();
    constexpr size_t longest = 256;
    const std::string_view rest = text.substr(at, longest);
    texts.push_back(trim(rest.substr(0, rest.find('\n'))));
  }
  return texts;
}

std::string_view first_word(std::string_view text) {
  size_t size = 0;
  while (size < text.size() && is_plain_word(text.substr(size, 1))) ++size;
  return text.substr(0, size);
}

std::set<std::string_view> executed_ops(std::string_view text) {
  std::set<std::string_view> names;
  for (std::string_view rest : texts_after(text, "executing op:")) {
    if (!rest.starts_with('[')) continue;
    rest = trim(rest.substr(1));
    const std::string_view name = first_word(rest);
    if (name.empty() || !trim(rest.substr(name.size())).starts_with(']'))
      throw Error("the op's name is cut short in 'Executing op: [{}'", name);
    names.insert(name);
  }
  return names;
}

}  // namespace

std::optional<Model> read_nd4j_log(std::string_view text) {
  const std::set<std::string_view> executed = executed_ops(text);
  if (executed.empty()) return std::nullopt;
  std::set<std::string> names;
  for (const std::string_view name : executed) {
    // The loops that Java calls directly are logged under the name of their wrapper, and are in every build.
    if (lower_case(name).starts_with("legacy")) continue;
    const auto op = known_nd4j_ops().find_or_keep(name);
    if (!op) throw Error("{}", known_nd4j_ops().objection_to(name, "custom:"));
    names.insert(*op);
  }
  Model model{.ops = nd4j_model_ops(names)};
  for (const std::string_view rest : texts_after(text, "; dtype:")) {
    if (const auto type = nd4j_type(first_word(rest))) model.types.insert(*type);
  }
  return model;
}

}  // namespace tare
