#include "reports/format/json.h"

#include "analyzer/support/text.h"
#include "reports/format/names.h"

namespace tare {

Json op_json(const OpId& op) {
  return {{"name", op.name}, {"domain", op.domain}};
}

Json diagnostics_json(const std::vector<Diagnostic>& diagnostics) {
  return json_array(diagnostics, [](const Diagnostic& each) {
    return Json{{"path", each.path}, {"message", each.message}};
  });
}

Json prune_note_json(const PruneNote& note) {
  return {{"tare_version", note.tare_version},
          {"kept_ops", json_array(note.kept_ops, op_json)},
          {"removed_ops", json_array(note.removed_ops, op_json)},
          {"blanked_bytes", note.blanked_bytes},
          {"removed_types", json_array(note.removed_types,
                                       [](const auto& each) {
                                         Json json = op_json(each.first);
                                         json["types"] = each.second;
                                         return json;
                                       })},
          {"dropped_parts", note.dropped_parts}};
}

Json brief_finding_json(const Finding& finding) {
  return {{"rule", finding.rule},
          {"severity", name_of(finding.severity)},
          {"path", finding.path},
          {"message", finding.message},
          {"fix", finding.fix}};
}

std::string json_text(const Json& json) {
  return escape_bidi_controls(json.dump(1, ' ', false, Json::error_handler_t::replace)) + "\n";
}

}  // namespace tare
