#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/models/known_ops.h"
#include "analyzer/models/op_id.h"

namespace tare {

// How a person names one runtime's ops.
struct Vocabulary {
  std::string_view runtime;
  bool is_common;  // a list may be meant for it though nothing else in the inputs is
  std::vector<OpId> (*all_ops)();
  const KnownOps& (*known)();
  std::optional<OpId> (*resolve)(std::string_view domain, std::string_view name);  // `domain` may be empty
  std::string_view hint;  // ends the message about a name that is like no known op's
};

std::span<const Vocabulary> vocabularies();

// The op that a person means by `text` for this runtime, whatever its case and underscores. Takes the forms
// of display_name(), and "FlexAddV2".
std::optional<OpId> resolve_op_name(std::string_view runtime, std::string_view text);

// "unknown op 'Covn'; did you mean Conv?", drawing on the ops of these runtimes.
std::string unknown_op_message(const std::vector<std::string_view>& runtimes, std::string_view text);

// "com.microsoft:FusedConv", or "Conv" in ONNX's default domain.
OpId parse_onnx_op(std::string_view text);

}  // namespace tare
