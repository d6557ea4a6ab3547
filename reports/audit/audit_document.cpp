// The audit as a person reads it: the verdict first, then the evidence, on one screen.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/overview/overview.h"
#include "advisor/rules/total_saving.h"
#include "analyzer/support/text.h"
#include "reports/audit/audit_report.h"
#include "reports/audit/package_document.h"
#include "reports/audit/plan_document.h"
#include "reports/audit/runtimes_document.h"
#include "reports/format/finding_lines.h"
#include "reports/format/names.h"

namespace tare {
namespace {

// One finding, and the libraries that it was made for: each ABI tends to have the same one.
struct FindingGroup {
  const Finding* finding;
  std::vector<std::string> paths;
};

bool is_about_ops(const Finding& finding) {
  return finding.evidence.empty() || finding.rule == "runtime-without-model" || finding.may_break ||
         finding.rule == "more-models" || finding.rule == "model-without-runtime";
}

class AuditWriter {
 public:
  AuditWriter(const Inventory& inventory, const Advice& advice, const Overview& overview, bool shows_all)
      : inventory_(inventory),
        advice_(advice),
        overview_(overview),
        shows_all_(shows_all),
        apps_(find_apps(inventory)) {
    for (size_t i = 0; i < inventory.libraries.size(); ++i) {
      if (inventory.libraries[i].runtime) runtimes_.push_back(i);
    }
  }

  Document write() {
    write_health();
    add(plan_document(overview_));
    write_sizes();
    add(runtimes_document(inventory_, advice_, overview_, shows_all_));
    add(other_stacks_document(inventory_));
    write_models();
    write_findings();
    if (const auto& unchecked = overview_.verdict.unchecked; !unchecked.empty())
      line({{"Not looked at: " + join(unchecked, "; ") + ".", Tone::faint}});
    return std::move(document_);
  }

 private:
  size_t most(size_t on_one_screen) const { return shows_all_ ? SIZE_MAX : on_one_screen; }

  void line(std::vector<Text> pieces, unsigned indent = 0) {
    document_.emplace_back(Line{std::move(pieces), indent});
  }

  void add(const Document& part) { document_.insert(document_.end(), part.begin(), part.end()); }

  void note_rest(size_t count, size_t shown, std::string_view noun) {
    if (count > shown)
      line({{fmt::format("and {} (see --all)", count_of(count - shown, noun)), Tone::faint}}, 2);
  }

  std::vector<FindingGroup> groups(bool wants_errors) const {
    std::vector<FindingGroup> result;
    std::map<std::pair<std::string_view, std::string_view>, size_t> index;
    for (const Finding& finding : advice_.findings) {
      // The plan already says that.
      const bool is_told = !shows_all_ && finding.severity != Severity::error &&
                           (finding.rule == "unused-ops" || finding.rule == "optional-parts" ||
                            (!runtimes_.empty() && !is_about_ops(finding) &&
                             std::ranges::count(overview_.actions, finding.rule, &Action::id) != 0));
      if ((finding.severity == Severity::error) != wants_errors || is_told) continue;
      // A finding with evidence has figures of its own: one screen shows only the first of each rule.
      const bool is_alone = !finding.evidence.empty() && shows_all_;
      const std::string_view words = finding.evidence.empty() ? finding.message : std::string_view();
      const auto [found, is_new] = index.try_emplace({finding.rule, words}, result.size());
      if (is_new || is_alone) result.push_back({&finding});
      result[is_alone ? result.size() - 1 : found->second].paths.push_back(finding.path);
    }
    return result;
  }

  // Beside a runtime's figures, one screen has no room for the fixes to the package.
  bool is_brief(const Finding& finding) const {
    return !shows_all_ && !runtimes_.empty() && !is_about_ops(finding) && finding.severity != Severity::error;
  }

  void write_group(const FindingGroup& group) {
    const Finding& finding = *group.finding;
    const bool is_whole_input =
        inventory_.inputs.size() == 1 && finding.path == inventory_.inputs.front().path;
    const bool has_evidence = !finding.evidence.empty();
    const bool is_short = is_brief(finding);
    std::string place = is_short ? std::string(base_name(finding.path)) : finding.path;
    if (!has_evidence) place = join_some(group.paths, most(1));
    if (has_evidence && is_whole_input) place.clear();
    std::string more;
    if (const auto saving = saving_of(finding); saving && has_evidence) {
      const std::string download = human_size(*saving->download_bytes) + " of download";
      more = fmt::format("; {} {}", finding.is_conditional ? "may save" : "saves",
                         is_short ? download : fmt::format("{} ({})", human_size(saving->bytes), download));
    }
    if (has_evidence && !is_short && group.paths.size() > 1)
      more += fmt::format("; {} more like it", group.paths.size() - 1);
    document_.emplace_back(finding_line(finding, place, more));
    if (is_short) return;
    for (size_t i = 0; shows_all_ && i < finding.evidence.size(); ++i)
      line({{"- " + finding.evidence[i], Tone::faint}}, 4);
    if (!finding.fix.empty()) document_.emplace_back(fix_line(finding));
    if (!finding.snippet || finding.fix.find(*finding.snippet) != std::string::npos ||
        (!shows_all_ && finding.severity != Severity::error))
      return;
    if (!finding.snippet_place.empty()) line({{"In " + finding.snippet_place + ":", Tone::faint}}, 4);
    for (const std::string_view text : split(*finding.snippet, '\n')) line({code(std::string(text))}, 6);
  }

  void write_health() {
    const AuditVerdict& verdict = overview_.verdict;
    if (verdict.health == Health::good) {
      line({{verdict.headline + ". ", Tone::good}, verdict.reason});
    } else if (verdict.health == Health::unsure) {
      line({{verdict.headline + ": ", Tone::warning}, verdict.reason});
    } else {
      const std::vector<FindingGroup> errors = groups(true);
      line({{verdict.headline + ": ", Tone::bad}, count_of(errors.size(), "error") + "."});
      for (size_t i = 0; i < std::min(errors.size(), most(4)); ++i) write_group(errors[i]);
      note_rest(errors.size(), most(4), "more error");
    }
  }

  void write_sizes() {
    const auto& inputs = inventory_.inputs;
    // The plan has given the sizes of a lone input.
    const bool is_told = !shows_all_ && inputs.size() == 1 && !overview_.actions.empty() && overview_.today &&
                         overview_.today->abi.empty();
    if (is_told && !runtimes_.empty()) return;
    document_.emplace_back(Heading{});
    for (size_t i = 0; i < std::min(inputs.size(), most(3)); ++i) {
      const auto entries = std::ranges::count_if(
          inventory_.entries, [&](const Entry& entry) { return entry.input == i && entry.depth == 0; });
      line({{inputs[i].path, Tone::strong},
            fmt::format(": {}, {} ({} to download)", name_of(inputs[i].kind), human_size(inputs[i].bytes),
                        size_text(inputs[i].download_bytes).words),
            entries > 1 ? ", " + count_of(entries, "file") : ""});
    }
    note_rest(inputs.size(), most(3), "more input");
    add(devices_document(apps_));
    if (runtimes_.empty() || shows_all_) add(contents_document(inventory_, apps_, shows_all_));
    if (shows_all_) add(largest_entries_document(inventory_));
  }

  void write_models() {
    const auto& models = inventory_.models;
    if (models.empty()) return;
    document_.emplace_back(Heading{"Models"});
    for (size_t i = 0; i < std::min(models.size(), most(3)); ++i) {
      line({code(models[i].path), ": " + model_summary(models[i])}, 2);
    }
    note_rest(models.size(), most(3), "more model");
  }

  void write_findings() {
    std::vector<FindingGroup> others = groups(false);
    size_t shown = most(3);
    const auto is_warning = [](const FindingGroup& group) {
      return group.finding->severity == Severity::warning;
    };
    if (overview_.verdict.health == Health::unsure) {
      // What the verdict points to comes first.
      std::ranges::stable_partition(others,
                                    [](const FindingGroup& group) { return is_about_ops(*group.finding); });
    } else if (!shows_all_ && !runtimes_.empty() && std::ranges::any_of(others, is_warning)) {
      shown = std::min<size_t>(shown, std::ranges::count_if(others, is_warning));
    }
    if (!others.empty())
      document_.emplace_back(Heading{shows_all_ ? "Findings" : "Findings (--all gives each in full)"});
    for (size_t i = 0; i < std::min(others.size(), shown); ++i) write_group(others[i]);
    note_rest(others.size(), shown, "more finding");

    const auto& diagnostics = inventory_.diagnostics;
    if (!diagnostics.empty()) document_.emplace_back(Heading{"Not fully read"});
    for (size_t i = 0; i < std::min(diagnostics.size(), most(2)); ++i) {
      line({code(diagnostics[i].path), ": " + diagnostics[i].message}, 2);
    }
    note_rest(diagnostics.size(), most(2), "more file");
  }

  const Inventory& inventory_;
  const Advice& advice_;
  const Overview& overview_;
  bool shows_all_;
  std::vector<App> apps_;
  std::vector<size_t> runtimes_;  // the libraries that hold one
  Document document_;
};

}  // namespace

Document audit_document(const Inventory& inventory, const Advice& advice, const Overview& overview,
                        bool shows_all) {
  return AuditWriter(inventory, advice, overview, shows_all).write();
}

}  // namespace tare
