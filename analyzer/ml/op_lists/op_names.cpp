#include "analyzer/ml/op_lists/op_names.h"

#include <fmt/core.h>
#include <algorithm>

#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

WrittenName split_domain(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {text, "", text};
  return {text, trim(text.substr(0, colon)), trim(text.substr(colon + 1))};
}

bool is_several_names(const Runtime& runtime, std::string_view text) {
  const std::string_view domain = split_domain(text).domain;
  std::vector<std::string_view> words = split(text, ' ');
  std::erase(words, "");
  return words.size() > 1 && std::ranges::all_of(words, [&](std::string_view word) {
           return resolve_op_name(runtime, word) ||
                  resolve_op_name(runtime, fmt::format("{}:{}", domain, word));
         });
}

}  // namespace

std::vector<const Runtime*> runtimes_with_names() {
  std::vector<const Runtime*> runtimes(known_runtimes().begin(), known_runtimes().end());
  std::erase_if(runtimes, [](const Runtime* runtime) { return runtime->vocabulary == nullptr; });
  return runtimes;
}

std::optional<OpId> resolve_op_name(const Runtime& runtime, std::string_view text) {
  const WrittenName written = split_domain(text);
  if (written.name.empty() || runtime.vocabulary == nullptr) return std::nullopt;
  return runtime.vocabulary->resolve(written);
}

std::string unknown_op_message(const std::vector<const Runtime*>& runtimes, std::string_view text) {
  const WrittenName written = split_domain(text);
  const std::string_view domain = written.domain;
  const std::string_view name = written.name;
  const std::string message = fmt::format("unknown op '{}'", printable(text));
  for (const Runtime* runtime : runtimes_with_names()) {
    const auto object = runtime->vocabulary->objection_to;
    if (std::string objection = object != nullptr ? object(written) : ""; !objection.empty())
      return objection;
  }

  const auto is_op = [&](std::string_view word) {
    return is_common_op_name(word) || std::ranges::any_of(runtimes, [&](const Runtime* runtime) {
             return runtime->vocabulary->known().find(word).has_value();
           });
  };
  if (is_op(domain) && whole_number<uint64_t>(name)) return message + "; list the names without their counts";
  if (!domain.empty() && domain.find('.') == std::string_view::npos && is_op(name))
    return fmt::format("{}; did you mean {}?", message, name);

  std::vector<std::string> candidates;
  std::string_view hint;
  for (const Runtime* runtime : runtimes) {
    const Vocabulary& vocabulary = *runtime->vocabulary;
    if (vocabulary.known().meanings(name).size() > 1) return vocabulary.known().objection_to(name, "");
    if (is_several_names(*runtime, text)) return message + "; put a comma between one op and the next";
    if (hint.empty()) hint = vocabulary.hint;
    for (const OpId& op : vocabulary.all_ops())
      candidates.push_back(domain.empty() || op.domain.empty() ? op.name : op.domain + ":" + op.name);
  }
  const std::string guess = closest_spelling(text, candidates);
  return guess.empty() ? message + std::string(hint) : fmt::format("{}; did you mean {}?", message, guess);
}

bool is_common_op_name(std::string_view name) {
  return std::ranges::any_of(runtimes_with_names(), [&](const Runtime* runtime) {
    return runtime->vocabulary->is_common && runtime->vocabulary->known().find(name);
  });
}

std::optional<OpId> in_domain(std::string_view domain, std::optional<std::string> name) {
  return name ? std::optional(OpId{std::string(domain), std::move(*name)}) : std::nullopt;
}

std::optional<OpId> resolve_plain_name(const KnownOps& known, const WrittenName& written,
                                       bool (*is_valid)(std::string_view name)) {
  if (written.domain.empty()) return in_domain("", known.find(written.name));
  const bool is_own = lower_case(written.domain) == "custom" && is_valid(written.name);
  return is_own ? std::optional(OpId{"", std::string(written.name)}) : std::nullopt;
}

}  // namespace tare
