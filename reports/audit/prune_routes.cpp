#include "reports/audit/prune_routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "advisor/savings/ladder.h"
#include "advisor/savings/prune_offer.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

Text demand_for(const OptionalPart& part, const Library& library) {
  if (!part.requests.empty())
    return {"; the app seems to ask for it: " + part.requests.front(), Tone::warning};
  if (part.runs_by_default) return {"; models use it unasked, and are slower without it", Tone::warning};
  return library.app ? "; no sign that the app asks for it" : "";
}

}  // namespace

std::string prune_command(const Inventory& inventory, const Library& library) {
  const std::filesystem::path input = inventory.inputs[library.input].path;
  std::string command = "tare prune " + shell_path(input.string());
  std::set<std::string> named;
  for (const Model& model : inventory.models) {
    std::string file = model.location.outermost_file();
    const auto entry = std::ranges::find(inventory.entries, file, &Entry::path);
    if (entry != inventory.entries.end()) file = inventory.inputs[entry->input].path;
    if (file != input && named.insert(file).second)
      command += (model.is_op_list() ? " --ops " : " --model ") + shell_path(file);
  }
  // A library keeps its name, since that is what the app loads.
  const bool is_library = inventory.inputs[library.input].kind == InputKind::library;
  if (inventory.has_all_models) command += " --all-models";
  return command + " -o " +
         shell_path(is_library ? "pruned/" + input.filename().string()
                               : input.stem().string() + "-pruned" + input.extension().string());
}

std::optional<PruneRoute> prune_route(const Inventory& inventory, const Advice& advice,
                                      const std::vector<size_t>& libraries) {
  PruneRoute route;
  std::vector<Sign> signs;
  for (const size_t i : libraries) {
    const Library& library = inventory.libraries[i];
    const auto offer = prune_offer(inventory, library, advice.libraries[i]);
    if (!offer || !offer->download_bytes_after) continue;
    route.saving += saving_at(library, {"prune", offer->bytes_after, offer->download_bytes_after});
    merge_signs(signs, advice.libraries[i].coverage.signs);
    if (route.command.empty()) route.command = prune_command(inventory, library);
  }
  if (route.command.empty()) return std::nullopt;
  route.command += flags_that_settle(signs);
  return route;
}

Document parts_document(const Inventory& inventory, const Advice& advice,
                        const std::vector<size_t>& libraries) {
  constexpr uint64_t smallest_named = 50'000;
  Document document;
  for (const size_t i : libraries) {
    const Library& library = inventory.libraries[i];
    if (!prune_offer(inventory, library, advice.libraries[i])) continue;
    for (const OptionalPart& part : advice.libraries[i].prunable_parts) {
      if (part.saving.bytes < smallest_named) continue;
      document.emplace_back(
          Line{{code("--drop " + part.name),
                fmt::format(": {}, {} ({} of download)", part.component, human_size(part.saving.bytes),
                            size_text(part.saving.download_bytes).words),
                demand_for(part, library)},
               2});
    }
  }
  if (!document.empty())
    document.insert(document.begin(), Line{{{"Optional parts ", Tone::strong},
                                            "that ",
                                            code("tare prune"),
                                            " can drop too, at a rebuild's prices:"}});
  return document;
}

std::optional<Line> pruned_line(const Library& library) {
  const auto note = read_prune_note(*library.image);
  if (!note) return std::nullopt;
  std::vector<std::string> names;
  for (const OpId& op : note->kept_ops) names.push_back(display_name(op));
  return Line{{{"Pruned: ", Tone::faint},
               fmt::format("on {}, tare {} removed {} and blanked {}. It kept {}.", library.abi,
                           note->tare_version, count_of(note->removed_ops.size(), "op"),
                           human_size(note->blanked_bytes), names.empty() ? "none" : join_some(names, 10))},
              2};
}

}  // namespace tare
