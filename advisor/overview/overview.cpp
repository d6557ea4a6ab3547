#include "advisor/overview/overview.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "advisor/rules/total_saving.h"
#include "advisor/savings/ladder.h"
#include "advisor/savings/optional_parts.h"
#include "advisor/savings/prune_offer.h"
#include "analyzer/package/app.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr size_t most_actions = 3;

// What to do about a finding, for a reader who is no developer. Any other rule goes by its message.
constexpr std::pair<std::string_view, std::string_view> action_titles[] = {
    {"desktop-natives", "Leave out the libraries built for desktop computers"},
    {"duplicate-files", "Ship each repeated file once"},
    {"duplicate-runtime", "Ship one copy of the ML runtime"},
    {"extra-abis", "Send each device only the libraries for its processor"},
    {"model-without-runtime", "Remove the model, if nothing runs it"},
    {"needless-exports", "Hide the library symbols that nothing uses"},
    {"repeated-libcxx", "Share one copy of the C++ library"},
    {"runtime-without-model", "Remove the ML runtime, if nothing uses it"},
    {"unpacked-relocations", "Pack the libraries' relocation tables"},
    {"unstripped-library", "Strip debug symbols from the libraries"},
};

std::string action_title(const Finding& finding) {
  for (const auto& [rule, title] : action_titles) {
    if (rule == finding.rule) return std::string(title);
  }
  return finding.action.empty() ? finding.message : finding.action;
}

struct Device {
  std::string app;  // empty if there is only one
  DeviceShare share;
  std::vector<size_t> libraries;
};

// A library's sizes once it is slimmed in one way; nothing if that way is closed to it.
using Route = std::optional<Forecast> (*)(const Inventory&, const Library&, const LibraryAdvice&);

std::optional<Forecast> pruned(const Inventory& inventory, const Library& library,
                               const LibraryAdvice& advice) {
  const std::optional<PruneOffer> offer = prune_offer(inventory, library, advice);
  if (!offer) return std::nullopt;
  return Forecast{"prune", offer->bytes_after, offer->download_bytes_after, offer->basis};
}

std::optional<Forecast> rebuilt(const Inventory& /*inventory*/, const Library& library,
                                const LibraryAdvice& advice) {
  return after_default_recipe(library, advice);
}

std::optional<Forecast> rebuilt_with_same_flags(const Inventory& /*inventory*/, const Library& library,
                                                const LibraryAdvice& advice) {
  const Forecast* slim = without_unused_code(library, advice);
  return slim == nullptr ? std::nullopt : std::optional(*slim);
}

std::optional<Forecast> with_all_levers(const Inventory& /*inventory*/, const Library& /*library*/,
                                        const LibraryAdvice& advice) {
  return advice.ladder.empty() ? std::nullopt : std::optional(advice.ladder.back());
}

uint64_t less(uint64_t size, uint64_t part) {
  return size - std::min(size, part);
}

bool saves_anything(const Saving& saving) {
  return saving.bytes != 0 || saving.download_bytes.value_or(0) != 0;
}

std::vector<size_t> libraries_of(const DeviceShare& share, const Inventory& inventory) {
  std::set<std::pair<size_t, std::string_view>> files;
  for (const size_t i : share.entries) files.emplace(inventory.entries[i].input, inventory.entries[i].path);
  std::vector<size_t> libraries;
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    const Library& library = inventory.libraries[i];
    // It is one of the files, or lies in an archive that is.
    const auto is_received = [&](std::string_view path) { return files.contains({library.input, path}); };
    if (library.abi == share.abi &&
        (is_received(library.path) || std::ranges::any_of(library.location.archives, is_received)))
      libraries.push_back(i);
  }
  return libraries;
}

class Summariser {
 public:
  Summariser(const Inventory& inventory, const Advice& advice) : inventory_(inventory), advice_(advice) {
    const std::vector<App> apps = find_apps(inventory);
    for (const App& app : apps) {
      for (const DeviceShare& share : app.abis)
        devices_.push_back({apps.size() > 1 ? app.path : "", share, libraries_of(share, inventory)});
    }
    // The first device is the one that the page leads with.
    std::ranges::stable_sort(devices_, std::greater(), [&](const Device& device) {
      return std::pair(device.share.abi == "arm64-v8a", saves_anything(saving_on(device, rebuilt)));
    });
  }

  std::vector<DeviceOutlook> outlooks() const {
    std::vector<DeviceOutlook> outlooks;
    for (const Device& device : devices_) {
      const std::optional<uint64_t> now = device.share.sizes.download_bytes;
      const auto after = [&](uint64_t saved) {
        return now && saved != 0 ? std::optional(less(*now, saved)) : std::nullopt;
      };
      const auto saved_by = [&](Route route) { return saving_on(device, route).download_bytes.value_or(0); };
      // The findings count the unused code, and not what the recipe's compiler flags save.
      const uint64_t by_findings =
          total_saving(advice_.findings, &device.share.entries).download_bytes.value_or(0);
      const uint64_t slimmed = saved_by(rebuilt) + less(by_findings, saved_by(rebuilt_with_same_flags));
      const uint64_t further = less(saved_by(with_all_levers), saved_by(rebuilt));
      outlooks.push_back({.app = device.app,
                          .abi = device.share.abi,
                          .download_bytes = now,
                          .after_prune = after(saved_by(pruned)),
                          .after_slimming = after(slimmed),
                          .after_all_levers = after(further == 0 ? 0 : slimmed + further)});
    }
    return outlooks;
  }

  std::vector<Action> best_actions(const NextCommands& commands) const {
    std::vector<Action> actions = fixes();
    std::optional<Action> parts = drop_optional_parts(commands.recipe);
    bool leads = false;
    if (const Device* device = first_helped(rebuilt)) {
      const Rebuild rebuild = rebuild_of(inventory_, advice_, device->libraries);
      actions.push_back({.id = "rebuild",
                         .title = "Rebuild the ML runtime without its unused " + rebuild.leaves_out,
                         .detail = "This writes a recipe that builds the runtime from its source, with only "
                                   "what the models need, and optimised for size.",
                         .abi = device->share.abi,
                         .saving = rebuild.saving,
                         .basis = rebuild.basis,
                         .command = commands.recipe + flags_that_settle(rebuild.signs),
                         .is_conditional = !rebuild.signs.empty()});
    }
    if (const Device* device = first_helped(pruned); device != nullptr && commands.prune) {
      const auto library = std::ranges::find_if(device->libraries, [&](size_t i) {
        return pruned(inventory_, inventory_.libraries[i], advice_.libraries[i]).has_value();
      });
      const std::vector<Sign>& signs = advice_.libraries[*library].coverage.signs;
      const std::string command = commands.prune(inventory_.libraries[*library]) + flags_that_settle(signs);
      leads = pruning_leads(saving_on(*device, pruned), saving_on(*device, rebuilt));
      if (leads) parts = drop_parts(*device, advice_.libraries[*library].prunable_parts, command);
      actions.push_back({.id = "prune",
                         .title = "Prune the runtime now, with no compiler",
                         .detail = leads ? "This takes the unused ops out of the libraries that you ship, "
                                           "and runs your models on the result."
                                         : "This blanks the unused ops in the libraries that you ship. It "
                                           "shrinks the download, but hardly the installed size.",
                         .abi = device->share.abi,
                         .saving = saving_on(*device, pruned),
                         .basis = PruneOffer().basis,
                         .command = command,
                         .is_conditional = !signs.empty()});
    }
    if (parts) actions.push_back(std::move(*parts));
    std::ranges::stable_sort(actions, std::greater(), [&](const Action& action) {
      return std::tuple(!action.is_conditional, leads && action.id == "prune", action.saving.download_bytes,
                        action.saving.bytes);
    });
    actions.resize(std::min(actions.size(), most_actions));
    return actions;
  }

 private:
  Saving saving_on(const Device& device, Route route) const {
    Saving sum{0, 0};
    for (const size_t i : device.libraries) {
      const Library& library = inventory_.libraries[i];
      const std::optional<Forecast> slim = route(inventory_, library, advice_.libraries[i]);
      if (slim) sum += saving_at(library, *slim);
    }
    return sum;
  }

  const Device* first_helped(Route route) const {
    const auto found = std::ranges::find_if(
        devices_, [&](const Device& device) { return saves_anything(saving_on(device, route)); });
    return found == devices_.end() ? nullptr : &*found;
  }

  // Conditional, since only the developer knows what the app turns on.
  static std::optional<Action> drop_parts(const Device& device, std::vector<OptionalPart> parts,
                                          const std::string& command) {
    std::erase_if(parts,
                  [](const OptionalPart& part) { return part.runs_by_default || !part.requests.empty(); });
    if (parts.empty()) return std::nullopt;
    std::vector<std::string> flags;
    std::vector<std::string> names;
    for (const OptionalPart& part : parts) {
      flags.push_back(part.name);
      names.push_back(part.component);
    }
    return Action{.id = "optional-parts",
                  .title = "Leave optional parts out too",
                  .detail = "If the app does not use " + join(names, " or ") +
                            ", this saves more. The price is that of a rebuild.",
                  .abi = device.share.abi,
                  .saving = saving_without(parts),
                  .command = command + " --drop " + join(flags, ","),
                  .is_conditional = true};
  }

  // From the rebuild of the first library that has any.
  std::optional<Action> drop_optional_parts(const std::string& recipe_command) const {
    const Device* device = first_helped(rebuilt);
    if (device == nullptr) return std::nullopt;
    for (const size_t i : device->libraries) {
      const LibraryAdvice& advice = advice_.libraries[i];
      if (advice.ladder.empty()) continue;
      if (auto action = drop_parts(*device, advice.optional_parts, recipe_command)) return action;
    }
    return std::nullopt;
  }

  // One for each rule, priced on the first device or, if it does not help that, on all the inputs.
  std::vector<Action> fixes() const {
    std::map<std::pair<std::string_view, bool>, std::vector<Finding>> groups;
    for (const Finding& finding : advice_.findings) {
      const bool is_rebuild = finding.rule == "unused-ops" || finding.rule == "unused-dtypes";
      if (!finding.claims.empty() && !is_rebuild)
        groups[{finding.rule, finding.is_conditional}].push_back(finding);
    }
    std::vector<Action> actions;
    for (auto& [key, findings] : groups) {
      // A fix may name its file, so the one told is for the first device's ABI if it can be.
      const Finding& first = *std::ranges::max_element(findings, {}, [&](const Finding& finding) {
        const bool helps = !devices_.empty() && std::ranges::binary_search(devices_.front().share.entries,
                                                                           finding.claims.front().entry);
        return std::pair(helps, finding.claims.front().download_bytes);
      });
      Action action{.id = first.rule,
                    .title = action_title(first),
                    .detail = first.fix,
                    .command = first.snippet.value_or("")};
      for (Finding& finding : findings) action.is_conditional |= std::exchange(finding.is_conditional, false);
      if (!devices_.empty()) {
        action.saving = total_saving(findings, &devices_.front().share.entries);
        action.abi = devices_.front().share.abi;
      }
      if (!saves_anything(action.saving)) {
        action.saving = total_saving(findings);
        action.abi.clear();
      }
      if (saves_anything(action.saving)) actions.push_back(std::move(action));
    }
    return actions;
  }

  const Inventory& inventory_;
  const Advice& advice_;
  std::vector<Device> devices_;
};

}  // namespace

Rebuild rebuild_of(const Inventory& inventory, const Advice& advice, const std::vector<size_t>& libraries) {
  Rebuild rebuild;
  for (const size_t i : libraries) {
    const std::optional<Forecast> slim = after_default_recipe(inventory.libraries[i], advice.libraries[i]);
    if (!slim) continue;
    rebuild.saving += saving_at(inventory.libraries[i], *slim);
    merge_signs(rebuild.signs, advice.libraries[i].coverage.signs);
    rebuild.basis = std::max(rebuild.basis, slim->basis);
    if (without_unused_code(inventory.libraries[i], advice.libraries[i])->lever == "dtypes")
      rebuild.leaves_out = "ops and types";
  }
  return rebuild;
}

Overview overview_of(const Inventory& inventory, const Advice& advice, const NextCommands& commands) {
  const Summariser summariser(inventory, advice);
  return {verdict_of(inventory, advice), summariser.outlooks(), summariser.best_actions(commands)};
}

}  // namespace tare
