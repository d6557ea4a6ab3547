#include "reports/audit/runtimes_document.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/needs/other_stacks.h"
#include "advisor/savings/ladder.h"
#include "analyzer/support/text.h"
#include "reports/audit/prune_routes.h"
#include "reports/format/names.h"

namespace tare {
namespace {

std::string ops_kept(const Instance& runtime, const Coverage& coverage) {
  if (coverage.ops.empty()) return runtime.features.contains(feature::no_kernels) ? "none" : "?";
  const auto used = std::ranges::count(coverage.ops, OpStatus::used, &OpCoverage::status);
  return fmt::format("{} of {}", coverage.known ? std::to_string(used) : "?", coverage.ops.size());
}

std::vector<Text> runtime_row(const Library& library, const LibraryAdvice& advice) {
  const std::optional<Forecast> slim = after_default_recipe(library, advice);
  return {library.abi,
          ops_kept(*library.runtime, advice.coverage),
          size_text(library.bytes),
          slim ? size_text(slim->bytes_after) : size_text({}),
          size_text(library.download_bytes),
          slim ? size_text(slim->download_bytes_after) : size_text({})};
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
  document.emplace_back(
      Line{{{fmt::format("Levers in turn{}: ", has_rough ? " (~ is rough)" : ""), Tone::faint},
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

void write_details(const Library& library, const LibraryAdvice& advice, bool shows_all, Document& document) {
  const std::string_view basis = name_of(after_default_recipe(library, advice).value_or(Forecast()).basis);
  document.emplace_back(Line{
      {{fmt::format("Slim sizes are {}, for tare recipe. For {}:", basis, library.abi), Tone::faint}}, 2});
  write_ladder(advice.ladder, document);
  write_largest_unused(advice, shows_all ? 20 : 3, document);
  write_kept(advice.coverage, document);
}

}  // namespace

Document runtimes_document(const Inventory& inventory, const Advice& advice, bool shows_all) {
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
    Table table{
        {{"ABI"}, {"ops kept", true}, {"size", true}, {"slim", true}, {"download", true}, {"slim", true}}};
    for (const size_t i : libraries)
      table.rows.push_back(runtime_row(inventory.libraries[i], advice.libraries[i]));
    document.emplace_back(std::move(table));
    if (auto note = pruned_line(inventory.libraries[libraries.front()]))
      document.emplace_back(std::move(*note));
    const auto priced =
        std::ranges::find_if(libraries, [&](size_t i) { return !advice.libraries[i].ladder.empty(); });
    if (priced != libraries.end())
      write_details(inventory.libraries[*priced], advice.libraries[*priced], shows_all, document);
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
