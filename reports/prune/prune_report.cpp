#include "reports/prune/prune_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/support/text.h"
#include "reports/format/json.h"
#include "reports/repack/repack_report.h"
#include "reports/verify/verify_report.h"

namespace tare {
namespace {

Text verified_text(const PruneRequest& request, const PruneOutcome& library) {
  if (!library.changed) return {"unchanged", Tone::faint};
  if (!request.verifies) return {"skipped", Tone::warning};
  std::vector<std::string> parts;
  if (!library.verified_models.empty())
    parts.push_back("identical on " + count_of(library.verified_models.size(), "model"));
  if (library.looked_up_ops)
    parts.push_back(library.looked_up_ops == 0U ? "loads"
                                                : count_of(*library.looked_up_ops, "op") + " looked up");
  return {join(parts, "; "), library.verified_models.empty() ? Tone::warning : Tone::good};
}

void write_not_run(const PruneResult& result, Document& document) {
  std::map<std::string, std::set<std::string>> abis_by_reason;
  for (const PruneOutcome& library : result.libraries) {
    for (const std::string& reason : library.not_run) abis_by_reason[reason].insert(library.abi);
  }
  for (const auto& [reason, abis] : abis_by_reason)
    document.emplace_back(Line{{{fmt::format("Not run on {}: ", join(abis, ", ")), Tone::warning}, reason}});
}

}  // namespace

Document prune_document(const PruneRequest& request, const PruneResult& result) {
  const bool changed = std::ranges::any_of(result.libraries, &PruneOutcome::changed);
  Document document = {
      Line{{"Wrote ", code(request.output),
            changed ? "." : ", with nothing pruned: there is no unused op left to remove."}}};
  if (const auto note = result.package ? signing_note(*result.package) : std::nullopt)
    document.emplace_back(Line{{*note}});
  Table table{.columns = {{"library"}, {"ops kept", true}, {"download", true}, {"pruned", true}}};
  if (request.drops_pages) table.columns.insert(table.columns.end(), {{"size", true}, {"pruned", true}});
  table.columns.push_back({"verified"});
  for (const PruneOutcome& library : result.libraries) {
    const size_t kept = library.note.kept_ops.size();
    std::vector<Text> row = {code(library.path),
                             fmt::format("{} of {}", kept, kept + library.note.removed_ops.size()),
                             size_text(library.old_download_bytes), size_text(library.new_download_bytes)};
    if (request.drops_pages)
      row.insert(row.end(), {size_text(library.old_bytes), size_text(library.new_bytes)});
    row.push_back(verified_text(request, library));
    table.rows.push_back(std::move(row));
  }
  document.emplace_back(std::move(table));
  write_not_run(result, document);
  if (!changed) return document;
  if (request.drops_pages) {
    document.emplace_back(Line{{{"Test on a device: ", Tone::warning},
                                "libraries with dropped pages have not yet been loaded by Android itself."}});
  } else {
    document.emplace_back(
        Line{{{"The unpacked size stays the same; --shrink lowers that too.", Tone::faint}}});
  }
  document.emplace_back(Line{{{"Only these models' ops remain. ", Tone::strong},
                              "A model that the app downloads later must be passed with --model, or it may "
                              "be refused with \"op not found\"."}});
  return document;
}

std::string prune_json(const PruneRequest& request, const PruneResult& result) {
  const auto library_json = [](const PruneOutcome& library) {
    return Json{{"path", library.path},
                {"abi", library.abi},
                {"runtime", library.runtime},
                {"changed", library.changed},
                {"old_bytes", library.old_bytes},
                {"new_bytes", library.new_bytes},
                {"old_download_bytes", library.old_download_bytes},
                {"new_download_bytes", library.new_download_bytes},
                {"pruned", library.note.tare_version.empty() ? Json() : prune_note_json(library.note)},
                {"verified_models", library.verified_models},
                {"looked_up_ops", library.looked_up_ops ? Json(*library.looked_up_ops) : Json()},
                {"not_run", library.not_run}};
  };
  const bool is_written = result.refusals.empty();
  return json_text(
      {{"schema_version", schema_version},
       {"path", request.output},
       {"kind", result.kind},
       {"written", is_written},
       {"old_bytes", result.old_bytes},
       {"new_bytes", is_written ? Json(result.new_bytes) : Json()},
       {"signed", is_written && result.package && result.package->is_signed},
       {"libraries", is_written ? json_array(result.libraries, library_json) : Json::array()},
       {"verification", result.verification ? Json::parse(verify_json(*result.verification)) : Json()},
       {"refusals", result.refusals},
       {"warnings", result.warnings}});
}

}  // namespace tare
