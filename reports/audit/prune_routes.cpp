#include "reports/audit/prune_routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "advisor/savings/prune_offer.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"

namespace tare {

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

std::optional<Line> prune_offer_line(const Inventory& inventory, const Advice& advice, const std::string& abi,
                                     size_t input) {
  uint64_t saved = 0;
  const Library* first = nullptr;
  std::vector<Sign> signs;
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    const Library& library = inventory.libraries[i];
    if (library.abi != abi || library.input != input) continue;
    const auto offer = prune_offer(inventory, library, advice.libraries[i]);
    if (!offer || !offer->download_bytes_after) continue;
    saved += *library.download_bytes - *offer->download_bytes_after;
    merge_signs(signs, advice.libraries[i].coverage.signs);
    if (first == nullptr) first = &library;
  }
  if (first == nullptr) return std::nullopt;
  return Line{{{"Or prune now: ", Tone::strong},
               fmt::format("about {} of download, with no compiler: ", human_size(saved)),
               code(prune_command(inventory, *first) + flags_that_settle(signs))}};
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
