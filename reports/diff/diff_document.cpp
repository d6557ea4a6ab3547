// A diff as a reviewer reads it: how much, what broke, which files, and then what changed inside them.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <span>

#include "analyzer/support/text.h"
#include "reports/diff/diff_report.h"
#include "reports/format/finding_lines.h"

namespace tare {
namespace {

constexpr size_t longest_name = 120;

using Binary = Snapshot::Binary;
using Op = Snapshot::Op;

Text growth_text(int64_t bytes) {
  Text text = change_text(bytes);
  text.tone = bytes > 0 ? Tone::warning : Tone::plain;
  return text;
}

Text download_growth_text(const Snapshot::Sizes& before, const Snapshot::Sizes& after) {
  if (!before.download || !after.download) return "?";
  return growth_text(static_cast<int64_t>(*after.download - *before.download));
}

class DiffWriter {
 public:
  DiffWriter(const Diff& diff, unsigned most_rows) : diff_(diff), most_rows_(most_rows) {}

  Document write() {
    write_headline();
    write_findings("New findings", diff_.new_findings, true);
    write_findings("Resolved findings", diff_.resolved_findings, false);
    write_abis();
    if (!diff_.total.children.empty()) document_.emplace_back(Heading{});
    write_tree(diff_.total, join(diff_.dimensions, ", "), most_rows_);
    write_models();
    write_libraries();
    return std::move(document_);
  }

 private:
  size_t most() const { return most_rows_ == 0 ? SIZE_MAX : most_rows_; }
  size_t most_details() const { return most_rows_ == 0 ? SIZE_MAX : (most_rows_ + 1) / 2; }

  void line(std::vector<Text> pieces, unsigned indent = 0) {
    document_.emplace_back(Line{std::move(pieces), indent});
  }

  void note_rest(size_t count, size_t shown, std::string_view noun, unsigned indent = 2) {
    if (count > shown)
      line({{fmt::format("and {} (see -n 0)", count_of(count - shown, noun)), Tone::faint}}, indent);
  }

  // The middle goes: a path ends with its file, and a function with its name.
  std::string shortened(const std::string& name) const {
    if (most_rows_ == 0 || name.size() <= longest_name) return name;
    const auto character_at = [&](size_t at) {
      while (at > 0 && (name[at] & 0xc0) == 0x80) --at;
      return at;
    };
    return name.substr(0, character_at(longest_name / 2)) + "..." +
           name.substr(character_at(name.size() - longest_name / 2));
  }

  void write_headline() {
    const DiffRow& total = diff_.total;
    const std::string counted = diff_.is_unpacked ? " unpacked" : "";
    if (total.growth() != 0) {
      const double percent = 100.0 * total.growth() / std::max<uint64_t>(total.old_bytes, 1);
      line({{fmt::format("{} by {}", total.growth() > 0 ? "Grew" : "Shrank",
                         human_size(std::abs(total.growth()))),
             total.growth() > 0 ? Tone::strong : Tone::good},
            fmt::format(" ({:+.{}f}%): {} to {}{}.", percent, std::abs(percent) < 1 ? 2 : 1,
                        human_size(total.old_bytes), human_size(total.new_bytes), counted),
            download_words()});
    } else {
      const bool is_same = total.children.empty() && diff_.libraries.empty() && diff_.models.empty();
      line({{is_same ? "No change" : "The same size", Tone::good},
            fmt::format(": {}{}.", human_size(total.new_bytes), counted)});
    }
    if (!diff_.renamed.empty())
      line({{"Matched " + count_of(diff_.renamed.size(), "renamed file") + " (see --table renamed).",
             Tone::faint}});
    const auto errors = [](const auto& findings) {
      return std::ranges::count(findings, Severity::error, &Finding::severity);
    };
    if (const auto standing = errors(diff_.after.findings) - errors(diff_.new_findings); standing > 0)
      line({{"Both have " + count_of(standing, "error"), Tone::warning}, "; see ", code("tare audit"), "."});
  }

  std::string download_words() const {
    const Text growth = download_growth_text(diff_.before.total, diff_.after.total);
    return growth.number
               ? fmt::format(" Download {}, to {}.", growth.words, human_size(*diff_.after.total.download))
               : "";
  }

  // Each ABI tends to have the same finding, which is told once.
  void write_findings(const char* title, const std::vector<Finding>& findings, bool is_new) {
    if (findings.empty()) return;
    document_.emplace_back(Heading{title});
    std::vector<std::pair<const Finding*, std::vector<std::string>>> groups;
    std::map<std::string, size_t> places;
    for (const Finding& finding : findings) {
      const auto [place, is_first] = places.try_emplace(finding.rule + finding.message, groups.size());
      if (is_first) groups.push_back({&finding, {}});
      groups[place->second].second.push_back(shortened(finding.path));
    }
    for (const auto& [finding, paths] : std::span(groups).first(std::min(groups.size(), most_details()))) {
      Line told = finding_line(*finding, join_some(paths, 1));
      if (!is_new) told.pieces.front().tone = Tone::faint;
      document_.emplace_back(std::move(told));
      if (is_new && !finding->fix.empty()) document_.emplace_back(fix_line(*finding));
    }
    note_rest(groups.size(), most_details(), "more finding");
  }

  // With one ABI, a device gets what the headline says.
  void write_abis() {
    if (diff_.abis.empty() || (diff_.before.abis.size() < 2 && diff_.after.abis.size() < 2)) return;
    Table table{{{"change", true}, {"old", true}, {"new", true}, {"download", true}, {"for one device"}}};
    for (const auto& [abi, before, after] : diff_.abis) {
      table.rows.push_back({growth_text(static_cast<int64_t>(after.stored - before.stored)),
                            size_text(before.stored), size_text(after.stored),
                            download_growth_text(before, after), abi});
    }
    document_.emplace_back(Heading{});
    document_.emplace_back(std::move(table));
  }

  void add_rows(const DiffRow& parent, unsigned depth, Table& table) const {
    for (const DiffRow& row : parent.children) {
      const std::string was = row.old_name.empty() ? "" : " (was " + shortened(row.old_name) + ")";
      Text name = code(std::string(2 * depth, ' ') + shortened(row.name) + was);
      if (row.name.starts_with('[')) name.tone = Tone::faint;
      Text growth = growth_text(row.growth());
      if (row.growth() == 0 && row.vm_growth != 0)
        name.words += " (" + change_text(row.vm_growth).words + " in memory)";
      table.rows.push_back({growth, row.change == Change::added ? "none" : size_text(row.old_bytes),
                            row.change == Change::removed ? "none" : size_text(row.new_bytes), name});
      add_rows(row, depth + 1, table);
    }
  }

  void write_tree(DiffRow total, std::string title, unsigned most_rows) {
    if (total.children.empty()) return;
    fold_small_rows(total, most_rows);
    Table table{{{"change", true}, {"old", true}, {"new", true}, {std::move(title)}}};
    add_rows(total, 0, table);
    document_.emplace_back(std::move(table));
  }

  void write_models() {
    if (diff_.models.empty()) return;
    document_.emplace_back(Heading{"Models"});
    for (const ModelChange& model :
         std::span(diff_.models).first(std::min(diff_.models.size(), most_details()))) {
      std::vector<std::string> parts;
      if (!model.added_ops.empty()) parts.push_back("now needs " + join_some(model.added_ops, most()));
      if (!model.removed_ops.empty())
        parts.push_back("no longer needs " + join_some(model.removed_ops, most()));
      line({code(shortened(model.path)), ": " + join(parts, "; ")}, 2);
    }
    note_rest(diff_.models.size(), most_details(), "more model");
  }

  void write_ops(const std::vector<Pair<Op>>& ops) {
    std::map<std::string, std::vector<std::string>> by_title;
    for (const auto& [before, after] : ops) {
      if (before == nullptr || after == nullptr) {
        by_title[before == nullptr ? "Ops added" : "Ops removed"].push_back(
            display_name((before == nullptr ? after : before)->id));
      } else if (before->status != after->status) {
        by_title["Ops now " + after->status].push_back(display_name(after->id));
      } else if (before->bytes && after->bytes) {
        by_title["Ops resized"].push_back(
            display_name(after->id) + " " +
            change_text(static_cast<int64_t>(*after->bytes - *before->bytes)).words);
      }
    }
    for (const auto& [title, names] : by_title)
      line({{title + ": ", Tone::faint}, join_some(names, most_details())}, 2);
  }

  void write_library(const LibraryChange& change) {
    const Binary& before = *change.library.before;
    const Binary& after = *change.library.after;
    const bool is_whole = diff_.after.kind == InputKind::library;
    document_.emplace_back(Heading{is_whole ? ""
                                            : fmt::format("Inside {} ({} unpacked)", shortened(after.path),
                                                          change_text(change.growth()).words),
                                   true});
    if (before.runtime_version != after.runtime_version && !before.runtime_version.empty() &&
        !after.runtime_version.empty())
      line({fmt::format("Version {} to {}", before.runtime_version, after.runtime_version)}, 2);
    write_ops(change.ops);
    const auto is_told = [&](std::string_view dimension) {
      return is_whole && std::ranges::count(diff_.dimensions, dimension) != 0;
    };
    const unsigned rows = is_whole ? most_rows_ : (most_rows_ + 1) / 2;
    if (!is_told("sections")) write_tree(change.sections, "sections", rows);
    if (is_told("symbols")) return;
    // The rows in brackets would only repeat the sections.
    DiffRow named;
    std::ranges::copy_if(change.symbols.children, std::back_inserter(named.children),
                         [](const DiffRow& row) { return !row.name.starts_with('['); });
    write_tree(std::move(named), "named symbols", rows);
  }

  // One build of a library stands for its other ABIs.
  void write_libraries() {
    std::vector<const LibraryChange*> chosen;
    size_t count = 0;
    for (const LibraryChange& change : diff_.libraries) {
      if (change.library.before == nullptr || change.library.after == nullptr) continue;
      ++count;
      const auto sibling =
          std::ranges::find(chosen, base_name(change.library.after->path),
                            [](const LibraryChange* each) { return base_name(each->library.after->path); });
      if (sibling == chosen.end() || most_rows_ == 0) {
        if (chosen.size() < most_details()) chosen.push_back(&change);
      } else if (change.library.after->abi == "arm64-v8a") {
        *sibling = &change;
      }
    }
    for (const LibraryChange* change : chosen) write_library(*change);
    if (count > chosen.size()) document_.emplace_back(Heading{});
    note_rest(count, chosen.size(), "more library build", 0);
  }

  const Diff& diff_;
  unsigned most_rows_;
  Document document_;
};

}  // namespace

Document diff_document(const Diff& diff, unsigned most_rows) {
  return DiffWriter(diff, most_rows).write();
}

}  // namespace tare
