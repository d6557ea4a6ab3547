#include "reports/repack/repack_report.h"

#include <fmt/core.h>

#include "analyzer/support/text.h"
#include "reports/format/json.h"

namespace tare {

std::optional<Text> signing_note(const RepackResult& result) {
  if (result.is_signed) return Text("It is signed.", Tone::good);
  if (result.kind == InputKind::apk)
    return Text("It is not signed, so it will not install: pass --keystore, or run apksigner.",
                Tone::warning);
  if (result.kind == InputKind::aab)
    return Text("It is not signed, so it cannot be uploaded: pass --keystore, or run jarsigner.",
                Tone::warning);
  if (result.signature_dropped) return Text("Its old signature was dropped.", Tone::warning);
  return std::nullopt;
}

Document repack_document(const RepackRequest& request, const RepackResult& result) {
  const std::string sizes =
      fmt::format(": {}, from {}.", human_size(result.new_bytes), human_size(result.old_bytes));
  Document document = {Line{{"Wrote ", code(request.output), sizes}}};
  if (const auto note = signing_note(result)) document.emplace_back(Line{{*note}});
  Table table{.columns = {{"replaced"}, {"before", true}, {"after", true}}};
  for (const ReplacedEntry& entry : result.replaced) {
    table.rows.push_back({code(entry.path), size_text(entry.old_bytes), size_text(entry.new_bytes)});
  }
  document.emplace_back(std::move(table));
  return document;
}

std::string repack_json(const RepackRequest& request, const RepackResult& result) {
  const auto entry_json = [](const ReplacedEntry& entry) {
    return Json{{"path", entry.path}, {"old_bytes", entry.old_bytes}, {"new_bytes", entry.new_bytes}};
  };
  return json_text({{"schema_version", schema_version},
                    {"path", request.output},
                    {"kind", result.kind},
                    {"old_bytes", result.old_bytes},
                    {"new_bytes", result.new_bytes},
                    {"replaced", json_array(result.replaced, entry_json)},
                    {"signature_dropped", result.signature_dropped},
                    {"signed", result.is_signed},
                    {"warnings", result.warnings}});
}

}  // namespace tare
