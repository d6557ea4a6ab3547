// What the JSON reports share. Only their own source files include this: the library's header is large.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "advisor/rules/finding.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/ml/op_id.h"
#include "analyzer/support/diagnostic.h"

// A kind is written by its name, never its number.
template <typename Kind>
  requires std::is_enum_v<Kind> && requires(Kind kind) { name_of(kind); }
struct nlohmann::adl_serializer<Kind> {
  static void to_json(ordered_json& json, Kind kind) { json = name_of(kind); }
};

namespace tare {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

template <typename Range, typename Convert>
Json json_array(const Range& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json op_json(const OpId& op);
Json diagnostics_json(const std::vector<Diagnostic>& diagnostics);
Json prune_note_json(const PruneNote& note);

// The keys that a finding has in every report.
Json brief_finding_json(const Finding& finding);

// Bytes that are not UTF-8 become U+FFFD, so that the output is always valid.
std::string json_text(const Json& json);

}  // namespace tare
