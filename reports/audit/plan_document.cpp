#include "reports/audit/plan_document.h"

#include <fmt/core.h>

#include "analyzer/support/text.h"

namespace tare {
namespace {

std::string saving_words(const Shipment& today, const Action& action) {
  std::vector<std::string> parts;
  if (today.download_bytes && action.download_bytes_after &&
      today.download_bytes != action.download_bytes_after)
    parts.push_back(fmt::format("{} of the {} download",
                                human_size(*today.download_bytes - *action.download_bytes_after),
                                human_size(*today.download_bytes)));
  if (today.bytes != action.bytes_after)
    parts.push_back(fmt::format("{} of the {} {}", human_size(today.bytes - action.bytes_after),
                                human_size(today.bytes), today.is_file_size ? "file" : "uncompressed"));
  return join(parts, ", and ");
}

// Lines for a file are left to --all, which gives each finding in full.
bool has_command(const Action& action) {
  return !action.command.empty() && action.command_place.empty();
}

Text how_to(const Action& action) {
  return has_command(action) ? code(action.command) : Text(action.detail);
}

Table steps_table(const Shipment& today, const std::vector<Action>& actions) {
  Table table{{{today.abi.empty() ? today.name : today.name + " on " + today.abi},
               {"download", true},
               {today.is_file_size ? "file" : "uncompressed", true}}};
  table.rows.push_back({"Today", size_text(today.download_bytes), size_text(today.bytes)});
  bool is_estimate = false;
  for (const Action& action : actions) {
    is_estimate |= action.basis == Basis::rough;
    std::vector<Text> row = {fmt::format("{}. {}{}", table.rows.size(), action.title,
                                         action.is_conditional ? " (if it applies)" : ""),
                             size_text(action.download_bytes_after), size_text(action.bytes_after)};
    for (size_t i = 1; is_estimate && i < row.size(); ++i) row[i].words.insert(0, "about ");
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

Document plan_document(const Overview& overview) {
  if (!overview.today || overview.actions.empty()) return {};
  const Action& first = overview.actions.front();
  Document document;
  document.emplace_back(Line{{{first.is_conditional ? "May save: " : "Can save: ",
                               first.is_conditional ? Tone::warning : Tone::good},
                              first.basis == Basis::rough ? "about " : "",
                              {saving_words(*overview.today, first), Tone::strong},
                              "."}});
  document.emplace_back(Line{{{"Next: ", Tone::strong}, how_to(first)}});
  if (has_command(first)) document.emplace_back(Line{{{first.detail, Tone::faint}}, 2});
  document.emplace_back(Heading{});
  document.emplace_back(steps_table(*overview.today, overview.actions));
  for (size_t i = 1; i < overview.actions.size(); ++i) {
    const Action& action = overview.actions[i];
    document.emplace_back(Line{{{fmt::format("Step {}: ", i + 1), Tone::faint}, how_to(action)}, 2});
    if (action.is_conditional && has_command(action))
      document.emplace_back(Line{{{action.detail, Tone::faint}}, 4});
  }
  return document;
}

}  // namespace tare
