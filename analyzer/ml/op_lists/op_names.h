#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ml/op_id.h"
#include "analyzer/ml/op_lists/known_ops.h"
#include "analyzer/ml/runtime.h"

namespace tare {

// "domain:name", as a person wrote it.
struct WrittenName {
  std::string_view text;
  std::string_view domain;  // may be empty
  std::string_view name;
};

// How a person names one runtime's ops.
struct Vocabulary {
  bool is_common = false;  // a list may be meant for it though nothing else in the inputs is
  std::vector<OpId> (*all_ops)();
  const KnownOps& (*known)();
  std::optional<OpId> (*resolve)(const WrittenName& written);
  std::string_view hint;  // ends the message about a name that is like no known op's
  // What is wrong with a name that is marked as one of this runtime's; empty for any other name.
  std::string (*objection_to)(const WrittenName& written) = nullptr;
  std::vector<OpId> (*custom_ops)() = nullptr;  // upstream's own, among those that go by a free name
};

// The runtimes that have a vocabulary.
std::vector<const Runtime*> runtimes_with_names();

// The op that a person means by `text` for this runtime, whatever its case and underscores.
std::optional<OpId> resolve_op_name(const Runtime& runtime, std::string_view text);

// "unknown op 'Covn'; did you mean Conv?", drawing on the ops of these runtimes.
std::string unknown_op_message(const std::vector<const Runtime*>& runtimes, std::string_view text);

// The rest is for vocabularies.

bool is_common_op_name(std::string_view name);

std::optional<OpId> in_domain(std::string_view domain, std::optional<std::string> name);

// For a runtime without domains, where "custom:" only marks an op of the app's own.
std::optional<OpId> resolve_plain_name(const KnownOps& known, const WrittenName& written,
                                       bool (*is_valid)(std::string_view name));
constexpr std::string_view own_op_hint = "; write an op of your own as custom:NAME";

}  // namespace tare
