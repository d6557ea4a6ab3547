#include "reports/audit/runtimes_document.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/needs/other_stacks.h"
#include "advisor/savings/ladder.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"
#include "reports/format/names.h"

namespace tare {
namespace {

std::string ops_kept(const Instance& runtime, const Coverage& coverage) {
  if (coverage.ops.empty()) return runtime.features.contains(feature::no_kernels) ? "none" : "?";
  const auto used = std::ranges::count(coverage.ops, OpStatus::used, &OpCoverage::status);
  return fmt::format("{} of {}", coverage.known ? std::to_string(used) : "?", coverage.ops.size());
}

Table sizes_table(const std::vector<size_t>& libraries, const Inventory& inventory, const Advice& advice,
                  const Routes& routes) {
  Table table{{{"ABI"}, {"ops kept", true}}};
  for (const size_t i : libraries)
    table.rows.push_back({inventory.libraries[i].abi,
                          ops_kept(*inventory.libraries[i].runtime, advice.libraries[i].coverage)});
  for (const bool is_download : {true, false}) {
    table.columns.push_back({is_download ? "download" : "size", true});
    for (size_t row = 0; row < libraries.size(); ++row) {
      const Library& library = inventory.libraries[libraries[row]];
      table.rows[row].push_back(size_text(is_download ? library.download_bytes : library.bytes));
    }
    for (const auto& [title, ways] : {std::pair("pruned", &routes.pruned), {"rebuilt", &routes.rebuilt}}) {
      if (std::ranges::none_of(libraries, [&](size_t i) { return (*ways)[i].has_value(); })) continue;
      table.columns.push_back({title, true});
      for (size_t row = 0; row < libraries.size(); ++row) {
        const std::optional<Route>& route = (*ways)[libraries[row]];
        table.rows[row].push_back(
            !route ? Text("-")
                   : size_text(is_download ? route->after.download_bytes_after : route->after.bytes_after));
      }
    }
  }
  return table;
}

Text demand_for(const OptionalPart& part, const Library& library) {
  if (!part.requests.empty())
    return {"; the app seems to ask for it: " + part.requests.front(), Tone::warning};
  if (part.runs_by_default) return {"; models use it unasked, and are slower without it", Tone::warning};
  return library.app ? "; no sign that the app asks for it" : "";
}

void write_parts(const Library& library, const LibraryAdvice& advice, Document& document) {
  constexpr uint64_t smallest_named = 50'000;
  for (const OptionalPart& part : advice.prunable_parts) {
    if (part.saving.bytes < smallest_named) continue;
    document.emplace_back(
        Line{{code("--drop " + part.name),
              fmt::format(": {}, {} ({} of download)", part.component, human_size(part.saving.bytes),
                          size_text(part.saving.download_bytes).words),
              demand_for(part, library)},
             2});
  }
}

std::optional<Line> pruned_line(const Library& library) {
  const auto note = read_prune_note(*library.image);
  if (!note) return std::nullopt;
  std::vector<std::string> names;
  for (const OpId& op : note->kept_ops) names.push_back(display_name(op));
  return Line{{{"Pruned: ", Tone::faint},
               fmt::format("on {}, tare {} removed {} and {} of code and data. It kept {}.", library.abi,
                           note->tare_version, count_of(note->removed_ops.size(), "op"),
                           human_size(note->blanked_bytes), names.empty() ? "none" : join_some(names, 10))},
              2};
}

void write_ladder(const std::vector<Forecast>& ladder, Document& document) {
  if (ladder.size() < 2) return;
  std::vector<std::string> forecasts;
  forecasts.reserve(ladder.size());
  for (const Forecast& forecast : ladder) {
    forecasts.push_back(fmt::format("{} {}{}", lever_title(forecast.lever),
                                    forecast.basis == Basis::rough ? "~" : "",
                                    human_size(forecast.bytes_after)));
  }
  const bool has_rough = ladder.back().basis == Basis::rough;
  document.emplace_back(Line{
      {{fmt::format("A rebuild, step by step{}: ", has_rough ? " (~ is estimated from other builds)" : ""),
        Tone::faint},
       join(forecasts, ", ")},
      2});
}

void write_largest_unused(const LibraryAdvice& advice, size_t most, Document& document) {
  std::vector<std::pair<uint64_t, std::string>> unused;
  for (size_t i = 0; i < advice.op_costs.size(); ++i) {
    const OpCoverage& op = advice.coverage.ops[i];
    if (op.status == OpStatus::unused)
      unused.emplace_back(advice.op_costs[i].exclusive_bytes, display_name(op.op));
  }
  if (unused.empty()) return;
  std::ranges::sort(unused, std::greater());
  std::vector<std::string> names;
  names.reserve(unused.size());
  for (const auto& [bytes, name] : unused) names.push_back(name + " " + human_size(bytes));
  document.emplace_back(Line{{{"Largest unused: ", Tone::faint}, join_some(names, most)}, 2});
}

void write_kept(const Coverage& coverage, Document& document) {
  const auto kept =
      std::ranges::count_if(coverage.ops, [](const OpCoverage& op) { return op.kept_because.has_value(); });
  if (kept == 0) return;
  document.emplace_back(Line{{{"Kept to be safe: ", Tone::faint},
                              count_of(kept, "op") + " that no model names; ",
                              code("tare ops"),
                              " says why."},
                             2});
}

void write_details(size_t index, const Inventory& inventory, const Advice& advice, const Overview& overview,
                   bool shows_all, Document& document) {
  const Routes& routes = overview.routes;
  const LibraryAdvice& own = advice.libraries[index];
  if (routes.pruned[index]) write_parts(inventory.libraries[index], own, document);
  if (const std::optional<Route>& rebuild = routes.rebuilt[index];
      rebuild && !rebuild->needs_models &&
      std::ranges::count(overview.actions, rebuild->command, &Action::command) == 0)
    document.emplace_back(Line{{{"To rebuild it: ", Tone::faint}, code(rebuild->command)}, 2});
  if (shows_all && routes.rebuilt[index]) write_ladder(own.ladder, document);
  write_largest_unused(own, shows_all ? 20 : 3, document);
  write_kept(own.coverage, document);
}

}  // namespace

Document runtimes_document(const Inventory& inventory, const Advice& advice, const Overview& overview,
                           bool shows_all) {
  std::map<std::string, std::vector<size_t>> by_title;
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    const Library& library = inventory.libraries[i];
    if (library.runtime)
      by_title[fmt::format("{} in {}", runtime_title(*library.runtime), base_name(library.path))].push_back(
          i);
  }
  Document document;
  for (auto& [title, libraries] : by_title) {
    std::ranges::stable_sort(libraries, {}, [&](size_t i) { return inventory.libraries[i].abi; });
    document.emplace_back(Heading{title});
    document.emplace_back(sizes_table(libraries, inventory, advice, overview.routes));
    if (auto note = pruned_line(inventory.libraries[libraries.front()]))
      document.emplace_back(std::move(*note));
    const auto priced =
        std::ranges::find_if(libraries, [&](size_t i) { return !advice.libraries[i].ladder.empty(); });
    if (priced != libraries.end()) write_details(*priced, inventory, advice, overview, shows_all, document);
  }
  return document;
}

Document other_stacks_document(const Inventory& inventory) {
  constexpr size_t most_named = 3;
  Document document;
  for (const OtherStack& stack : find_other_stacks(inventory)) {
    document.emplace_back(Heading{fmt::format("{}: its ops are not mapped", stack.runtime->name)});
    const auto add = [&](std::string label, const auto& files) {
      std::vector<std::string> names;
      uint64_t bytes = 0;
      for (const auto* file : files) names.emplace_back(base_name(file->path)), bytes += file->bytes;
      if (!names.empty())
        document.emplace_back(
            Line{{{std::move(label), Tone::faint},
                  fmt::format("{}, in {}", human_size(bytes), join_some(names, most_named))},
                 2});
    };
    std::map<std::string, std::vector<const Library*>> by_abi;
    for (const Library* library : stack.libraries) by_abi[library->abi].push_back(library);
    for (const auto& [abi, libraries] : by_abi) add(abi + ": ", libraries);
    add("Models: ", stack.model_files);
  }
  return document;
}

}  // namespace tare
