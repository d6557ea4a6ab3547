#include "advisor/overview/routes.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "advisor/needs/neighbours.h"
#include "advisor/rules/page_size.h"
#include "advisor/savings/ladder.h"
#include "advisor/savings/prune_offer.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

std::string prune_inputs(const Inventory& inventory, const Input& input) {
  std::string words = shell_path(input.path);
  std::set<std::string> named;
  for (const Model& model : inventory.models) {
    std::string file = model.location.outermost_file();
    const auto entry = std::ranges::find(inventory.entries, file, &Entry::path);
    if (entry != inventory.entries.end()) file = inventory.inputs[entry->input].path;
    if (file != input.path && named.insert(file).second)
      words += (model.is_op_list() ? " --ops " : " --model ") + shell_path(file);
  }
  return words + (inventory.has_all_models ? " --all-models" : "");
}

// A library keeps its name, since that is what the app loads.
std::string pruned_name(const Input& input) {
  const std::filesystem::path path = input.path;
  return shell_path(input.kind == InputKind::library
                        ? "pruned/" + path.filename().string()
                        : path.stem().string() + "-pruned" + path.extension().string());
}

// Pruning proves its result by running the models, so they must run now.
bool stops_a_run(const Finding& finding, const Library& library, const Needs& needs) {
  if (finding.severity != Severity::error || (finding.abi && *finding.abi != library.abi)) return false;
  if (finding.path == library.path)
    return !is_one_of(finding.rule, {"page-size-16k", "needs-newer-android", "uninstallable-packing"});
  return std::ranges::count(needs.models, finding.path, &Model::path) != 0;
}

// A guest runtime runs only beside its host, and so does a model with the guest's ops. Null if it needs none.
const Runtime* partner_of(const Library& library, const Inventory& inventory) {
  const Runtime* own = library.runtime->definition;
  if (own->host != nullptr) return own->host;
  for (const Runtime* guest : known_runtimes()) {
    if (guest->host == own && !find_needs(inventory, *guest).ops.empty()) return guest;
  }
  return nullptr;
}

// Adds the flag that verification takes, if any.
bool can_be_verified(const Library& library, const Inventory& inventory, const Advice& advice,
                     const RouteRequest& request, std::set<std::string>& flags) {
  if (std::ranges::any_of(advice.findings, [&](const Finding& each) {
        return each.rule == "custom-op" && each.path == library.path;
      }))
    return false;
  if (const Runtime* partner = partner_of(library, inventory)) {
    const std::vector<const Library*> neighbours = neighbours_of(inventory, library);
    const auto found =
        std::ranges::find_if(neighbours, [&](const Library* each) { return each->holds(*partner); });
    if (found == neighbours.end()) return false;
    if ((*found)->input != library.input)
      flags.insert(" --with " + shell_path(inventory.inputs[(*found)->input].path));
  }
  return request.can_be_run(library);
}

// One run of `tare prune` takes these libraries, and one that it refuses stops the others.
void open_pruning(const std::vector<size_t>& taken, const Inventory& inventory, const Advice& advice,
                  const RouteRequest& request, Routes& routes) {
  std::set<std::string> refused_abis;
  std::vector<size_t> offered;
  for (const size_t i : taken) {
    const Library& library = inventory.libraries[i];
    const Needs needs = find_needs(inventory, library);
    const Coverage& coverage = advice.libraries[i].coverage;
    if (!needs.unreadable.empty()) return;
    if (!needs.known) continue;
    const auto stops = [&](const Finding& finding) { return stops_a_run(finding, library, needs); };
    if (prune_obstacle(library, coverage) || std::ranges::any_of(advice.findings, stops))
      refused_abis.insert(library.abi);
    if (advice.libraries[i].pruning) offered.push_back(i);
  }
  std::erase_if(offered, [&](size_t i) { return refused_abis.contains(inventory.libraries[i].abi); });
  if (offered.empty()) return;

  std::set<std::string> flags;
  std::set<std::string> unverified_abis;
  for (const size_t i : offered) {
    if (!can_be_verified(inventory.libraries[i], inventory, advice, request, flags))
      unverified_abis.insert(inventory.libraries[i].abi);
  }
  const auto is_unverified = [&](size_t i) { return unverified_abis.contains(inventory.libraries[i].abi); };
  const bool verifies = !std::ranges::all_of(offered, is_unverified);
  if (verifies) {
    std::erase_if(offered, is_unverified);
    refused_abis.merge(unverified_abis);
  }

  const Input& input = inventory.inputs[inventory.libraries[offered.front()].input];
  std::set<std::string> larger;
  std::vector<Sign> signs;
  for (const size_t i : offered) {
    const Library& library = inventory.libraries[i];
    if (!refused_abis.empty() || !request.recipe.abis.empty())
      flags.insert(" --abi " + shell_path(library.abi));
    if (library.runtime->embedded) larger.emplace(base_name(library.path));
    merge_signs(signs, advice.libraries[i].coverage.signs);
  }
  for (const std::string& name : larger) {
    if (input.kind != InputKind::library) flags.insert(" --library " + shell_path(name));
  }
  std::vector<std::string> cautions;
  if (!larger.empty())
    cautions.push_back(fmt::format("It is safe only if {} loads no other model.", join(larger, " or ")));
  if (!verifies)
    cautions.emplace_back(
        "tare cannot verify it, so tare prune refuses. Add --no-verify only if you will test the result on a "
        "device.");
  const std::string command =
      fmt::format("tare prune {} -o {}{}{}{}{}", prune_inputs(inventory, input), pruned_name(input),
                  join(flags, ""), request.options, flags_that_settle(signs), verifies ? "" : " --no-verify");
  for (const size_t i : offered)
    routes.pruned[i] = {after_pruning(inventory.libraries[i], *advice.libraries[i].pruning), command,
                        !signs.empty(), join(cautions, " "), verifies};
}

struct RecipeOffer {
  Recipe recipe;
  std::string command;
  bool needs_models = false;
};

// For all the app's runtimes at once or, if another of them has no recipe, for this one.
std::optional<RecipeOffer> offer_recipe(const Runtime& runtime, const Inventory& inventory,
                                        const Advice& advice, const RouteRequest& request) {
  RecipeOptions options = request.recipe;
  for (const bool is_alone : {false, true}) {
    if (is_alone && !options.runtime.empty()) break;
    if (is_alone) options.runtime = runtime.name;
    try {
      const std::vector<Sign> signs = signs_against_recipe(inventory, options);
      return RecipeOffer{make_recipe(inventory, advice, options),
                         fmt::format("tare recipe{}{}{} -o recipe{}", request.recipe_inputs, request.options,
                                     is_alone ? " --runtime " + runtime.name : "", flags_that_settle(signs)),
                         !signs.empty()};
    } catch (const Error&) {
      continue;  // `tare recipe` itself gives the reason
    }
  }
  return std::nullopt;
}

// The sizes are the recipe's own.
void open_rebuilds(const Inventory& inventory, const Advice& advice, const RouteRequest& request,
                   Routes& routes) {
  std::map<const Runtime*, std::optional<RecipeOffer>> offers;
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    const Library& library = inventory.libraries[i];
    const std::vector<Forecast>& ladder = advice.libraries[i].ladder;
    // One with nothing unused has been slimmed already, perhaps with the recipe's very flags.
    if (ladder.empty() || without_unused_code(library, advice.libraries[i])->bytes_after >= library.bytes)
      continue;
    const Runtime* runtime = library.runtime->definition;
    if (!offers.contains(runtime)) offers[runtime] = offer_recipe(*runtime, inventory, advice, request);
    const std::optional<RecipeOffer>& offer = offers[runtime];
    if (!offer) continue;
    for (const RuntimeRecipe& recipe : offer->recipe.runtimes) {
      const auto original = std::ranges::find(recipe.originals, library.path, &Original::path);
      if (original != recipe.originals.end() && original->expected)
        routes.rebuilt[i] = {*original->expected, offer->command, offer->needs_models};
    }
  }
}

}  // namespace

Routes find_routes(const Inventory& inventory, const Advice& advice, const RouteRequest& request) {
  Routes routes;
  routes.pruned.resize(inventory.libraries.size());
  routes.rebuilt.resize(inventory.libraries.size());
  std::map<std::pair<size_t, bool>, std::vector<size_t>> runs;  // by input, and whether --library is needed
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    const Library& library = inventory.libraries[i];
    const bool can_be_written = inventory.inputs[library.input].kind != InputKind::directory &&
                                (inventory.inputs.size() > 1 || library.location.archives.empty());
    if (library.runtime && can_be_written && is_prunable_runtime(library) && why_not_pruned(library).empty())
      runs[{library.input, library.runtime->embedded}].push_back(i);
  }
  for (const auto& [key, taken] : runs) open_pruning(taken, inventory, advice, request, routes);
  open_rebuilds(inventory, advice, request, routes);
  return routes;
}

void add_commands(std::vector<Finding>& findings, const Inventory& inventory, const Advice& advice,
                  const Routes& routes, const RouteRequest& request) {
  std::map<const Runtime*, std::optional<RecipeOffer>> offers;
  for (Finding& finding : findings) {
    const auto library = std::ranges::find(inventory.libraries, finding.path, &Library::path);
    if (library == inventory.libraries.end() || !library->runtime) continue;
    const size_t index = library - inventory.libraries.begin();
    const std::optional<Route>& pruning = routes.pruned[index];
    if (const std::optional<Route>& route = pruning ? pruning : routes.rebuilt[index];
        finding.rule == "unused-ops") {
      finding.is_conditional |= !route;
      if (route && route->is_ready()) finding.snippet = route->command;
    }
    if (finding.rule == "page-size-16k" && large_page_fault(*library->image) && pruning &&
        pruning->is_ready() && !library->runtime->embedded) {
      finding.fix = "Prune it, which also links it for 16 KB pages, or update it.";
      finding.snippet = pruning->command;
      finding.snippet_place.clear();
    }
    if (!finding.rule.starts_with("missing-op") || finding.snippet || library->runtime->embedded ||
        read_prune_note(*library->image))
      continue;
    const Runtime* runtime = library->runtime->definition;
    if (!offers.contains(runtime)) offers[runtime] = offer_recipe(*runtime, inventory, advice, request);
    if (const auto& offer = offers[runtime];
        offer && !offer->needs_models && finding.fix.find("tare recipe") != std::string::npos)
      finding.snippet = offer->command;
  }
}

}  // namespace tare
