// The audit as a person reads it: the verdict first, then the evidence, on one screen.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/overview/overview.h"
#include "advisor/rules/total_saving.h"
#include "analyzer/support/text.h"
#include "reports/audit/audit_report.h"
#include "reports/audit/package_document.h"
#include "reports/audit/prune_routes.h"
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
  AuditWriter(const Inventory& inventory, const Advice& advice, const AuditView& view)
      : inventory_(inventory), advice_(advice), view_(view), apps_(find_apps(inventory)) {
    for (size_t i = 0; i < inventory.libraries.size(); ++i) {
      if (inventory.libraries[i].runtime) runtimes_.push_back(i);
    }
  }

  Document write() {
    write_health();
    write_removal();
    write_saving();
    write_sizes();
    add(runtimes_document(inventory_, advice_, view_.shows_all));
    add(other_stacks_document(inventory_));
    write_models();
    write_findings();
    return std::move(document_);
  }

 private:
  size_t most(size_t on_one_screen) const { return view_.shows_all ? SIZE_MAX : on_one_screen; }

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
      // The verdict and the table already say that.
      const bool is_told = finding.rule == "unused-ops" && !view_.shows_all;
      if ((finding.severity == Severity::error) != wants_errors || is_told) continue;
      // A finding with evidence has figures of its own: one screen shows only the first of each rule.
      const bool is_alone = !finding.evidence.empty() && view_.shows_all;
      const std::string_view words = finding.evidence.empty() ? finding.message : std::string_view();
      const auto [found, is_new] = index.try_emplace({finding.rule, words}, result.size());
      if (is_new || is_alone) result.push_back({&finding});
      result[is_alone ? result.size() - 1 : found->second].paths.push_back(finding.path);
    }
    return result;
  }

  // Beside a runtime's figures, one screen has no room for the fixes to the package.
  bool is_brief(const Finding& finding) const {
    return !view_.shows_all && !runtimes_.empty() && !is_about_ops(finding) &&
           finding.severity != Severity::error;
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
    for (size_t i = 0; view_.shows_all && i < finding.evidence.size(); ++i)
      line({{"- " + finding.evidence[i], Tone::faint}}, 4);
    if (!finding.fix.empty()) document_.emplace_back(fix_line(finding));
    if (!view_.shows_all || !finding.snippet || finding.fix.find(*finding.snippet) != std::string::npos)
      return;
    for (const std::string_view text : split(*finding.snippet, '\n')) line({code(std::string(text))}, 6);
  }

  void write_health() {
    const AuditVerdict verdict = verdict_of(inventory_, advice_);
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
    if (!verdict.unchecked.empty())
      line({{"Not looked at: " + join(verdict.unchecked, "; ") + ".", Tone::faint}});
  }

  // A library that no model needs goes whole, which beats any way of slimming it.
  void write_removal() {
    const auto found = std::ranges::find_if(advice_.findings, [](const Finding& each) {
      return !each.action.empty() && !each.claims.empty() && each.claims.front().part == Claim::Part::file;
    });
    if (found == advice_.findings.end()) return;
    const Saving saving = saving_of(*found).value_or(Saving());
    line({{found->is_conditional ? "May save: " : "Can save: ",
           found->is_conditional ? Tone::warning : Tone::good},
          {human_size(saving.bytes), Tone::strong},
          fmt::format(" ({} of download) on {}. {}.", size_text(saving.download_bytes).words,
                      found->abi.value_or(""), found->action)});
    line({{"Next: ", Tone::strong}, found->fix});
  }

  // A device installs one ABI of one app, so savings are added up within each and never across them.
  void write_saving() {
    std::map<std::pair<std::string, size_t>, std::vector<size_t>> by_abi;  // then by input
    for (const size_t i : runtimes_)
      by_abi[{inventory_.libraries[i].abi, inventory_.libraries[i].input}].push_back(i);
    std::erase_if(by_abi, [&](const auto& each) {
      return rebuild_of(inventory_, advice_, each.second).saving.bytes == 0;
    });
    if (by_abi.empty()) return;
    const auto& [place, libraries] = *by_abi.begin();  // arm64-v8a if it is there
    const Rebuild rebuild = rebuild_of(inventory_, advice_, libraries);
    const bool has_others = std::ranges::any_of(
        by_abi, [input = place.second](const auto& each) { return each.first.second != input; });
    const std::string abi =
        has_others ? place.first + " of " + inventory_.inputs[place.second].path : place.first;
    const bool is_sure = rebuild.signs.empty();
    const auto amount = [&](const Saving& saving) {
      return fmt::format("{} ({} of download)", human_size(saving.bytes), human_size(*saving.download_bytes));
    };
    const auto lead_with = [&](const Saving& saving, Basis basis, const std::string& way,
                               const std::string& command) {
      line({{is_sure ? "Can save: " : "May save: ", is_sure ? Tone::good : Tone::warning},
            basis == Basis::rough ? "roughly " : "",
            {human_size(saving.bytes), Tone::strong},
            fmt::format(" ({} of download) on {}, by {}{}.", human_size(*saving.download_bytes), abi, way,
                        is_sure ? "" : ", on condition that the app runs no other model")});
      line({{"Next: ", Tone::strong}, code(command)});
    };
    const std::string recipe = view_.recipe_command + flags_that_settle(rebuild.signs);
    std::optional<PruneRoute> pruning = prune_route(inventory_, advice_, libraries);
    if (pruning) pruning->command += view_.prune_options;
    if (pruning && pruning_leads(pruning->saving, rebuild.saving)) {
      lead_with(pruning->saving, Basis::predicted, "pruning the unused ops, with no compiler",
                pruning->command);
      line({{"Or rebuild: ", Tone::strong},
            fmt::format("{}{}, without the unused {}: ", rebuild.basis == Basis::rough ? "roughly " : "",
                        amount(rebuild.saving), rebuild.leaves_out),
            code(recipe)});
    } else {
      lead_with(rebuild.saving, rebuild.basis, "rebuilding without the unused " + rebuild.leaves_out, recipe);
      if (pruning) {
        line({{"Or prune now: ", Tone::strong},
              fmt::format("about {} of download, with no compiler: ",
                          human_size(*pruning->saving.download_bytes)),
              code(pruning->command)});
      }
    }
    add(parts_document(inventory_, advice_, libraries));
  }

  void write_sizes() {
    document_.emplace_back(Heading{});
    const auto& inputs = inventory_.inputs;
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
    if (runtimes_.empty() || view_.shows_all) add(contents_document(inventory_, apps_, view_.shows_all));
    if (view_.shows_all) add(largest_entries_document(inventory_));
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

  // An APK is downloaded whole. Of any other app, a device gets one ABI's share.
  std::string findings_title() const {
    std::string title = "Findings";
    if (apps_.size() != 1) return title;
    const DeviceShare& device = apps_.front().abis.front();
    const bool is_shared = apps_.front().kind != AppKind::apk && !device.abi.empty();
    const Saving saving = total_saving(advice_.findings, is_shared ? &device.entries : nullptr);
    if (saving.bytes == 0) return title;
    return fmt::format("{}: all fixes together save {} ({} of download){}{}", title, human_size(saving.bytes),
                       human_size(*saving.download_bytes), is_shared ? " on " + device.abi : "",
                       view_.shows_all ? "" : "; --all gives each in full");
  }

  void write_findings() {
    std::vector<FindingGroup> others = groups(false);
    size_t shown = most(3);
    const auto is_warning = [](const FindingGroup& group) {
      return group.finding->severity == Severity::warning;
    };
    if (verdict_of(inventory_, advice_).health == Health::unsure) {
      // What the verdict points to comes first.
      std::ranges::stable_partition(others,
                                    [](const FindingGroup& group) { return is_about_ops(*group.finding); });
    } else if (!view_.shows_all && !runtimes_.empty() && std::ranges::any_of(others, is_warning)) {
      shown = std::min<size_t>(shown, std::ranges::count_if(others, is_warning));
    }
    if (!others.empty()) document_.emplace_back(Heading{findings_title()});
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
  const AuditView& view_;
  std::vector<App> apps_;
  std::vector<size_t> runtimes_;  // the libraries that hold one
  Document document_;
};

}  // namespace

Document audit_document(const Inventory& inventory, const Advice& advice, const AuditView& view) {
  return AuditWriter(inventory, advice, view).write();
}

}  // namespace tare
