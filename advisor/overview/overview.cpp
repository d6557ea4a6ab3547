#include "advisor/overview/overview.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "advisor/overview/actions.h"
#include "advisor/rules/total_saving.h"
#include "analyzer/package/app.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr size_t most_actions = 3;

uint64_t less(uint64_t size, uint64_t part) {
  return size - std::min(size, part);
}

bool saves_anything(const Saving& saving) {
  return saving.bytes != 0 || saving.download_bytes.value_or(0) != 0;
}

void add(std::vector<Claim>& claims, const std::vector<Claim>& more) {
  claims.insert(claims.end(), more.begin(), more.end());
}

// With the entries of the archives among them.
std::vector<size_t> with_nested(std::vector<size_t> entries, const Inventory& inventory) {
  for (size_t i = 0, count = entries.size(); i < count; ++i) {
    const size_t outer = entries[i];
    for (size_t inner = outer + 1;
         inner < inventory.entries.size() && inventory.entries[inner].depth > inventory.entries[outer].depth;
         ++inner)
      entries.push_back(inner);
  }
  return sorted_set(std::move(entries));
}

using Rank = std::tuple<bool, bool, bool, bool, std::optional<uint64_t>, uint64_t>;
using RankedCandidates = std::multimap<Rank, Candidate, std::greater<>>;

struct Device {
  const App* app;
  const DeviceShare* share;
  std::vector<size_t> entries;  // sorted
};

class Summariser {
 public:
  Summariser(const Inventory& inventory, const Advice& advice, const Routes& routes)
      : inventory_(inventory),
        advice_(advice),
        routes_(routes),
        apps_(find_apps(inventory)),
        pruned_(claims_of(routes.pruned, inventory)),
        rebuilt_(claims_of(routes.rebuilt, inventory)) {
    for (const App& app : apps_) {
      for (const DeviceShare& share : app.abis)
        devices_.push_back({&app, &share, with_nested(share.entries, inventory)});
    }
    std::ranges::stable_sort(devices_, std::greater(), [&](const Device& device) {
      return std::pair(device.share->abi == "arm64-v8a",
                       saves_anything(total_of(pruned_, &device.entries)) ||
                           saves_anything(total_of(rebuilt_, &device.entries)));
    });
    if (!devices_.empty()) choose_shipment(devices_.front());
  }

  const std::optional<Shipment>& today() const { return today_; }

  std::vector<DeviceOutlook> outlooks() const {
    std::vector<Claim> slimmed = pruned_;
    add(slimmed, rebuilt_);
    for (const Finding& finding : advice_.findings) {
      if (!finding.is_conditional && !is_left_to_routes(finding) && finding.rule != "extra-abis")
        add(slimmed, finding.claims);
    }
    std::vector<std::optional<Route>> utmost = routes_.rebuilt;
    for (size_t i = 0; i < utmost.size(); ++i) {
      if (std::optional<Route>& route = utmost[i]) route->after = advice_.libraries[i].ladder.back();
    }
    std::vector<Claim> all = claims_of(utmost, inventory_);
    add(all, slimmed);

    std::vector<DeviceOutlook> outlooks;
    for (const Device& device : devices_) {
      const std::optional<uint64_t> now = device.share->sizes.download_bytes;
      const auto after = [&](const std::vector<Claim>& claims) {
        const uint64_t saved = total_of(claims, &device.entries).download_bytes.value_or(0);
        return now && saved != 0 ? std::optional(less(*now, saved)) : std::nullopt;
      };
      const std::optional<uint64_t> after_slimming = after(slimmed), after_all = after(all);
      outlooks.push_back({.app = apps_.size() > 1 ? device.app->path : "",
                          .abi = device.share->abi,
                          .download_bytes = now,
                          .after_prune = after(pruned_),
                          .after_slimming = after_slimming,
                          .after_all_levers = after_all == after_slimming ? std::nullopt : after_all});
    }
    return outlooks;
  }

  // Each is taken on top of those before it, and left out if it then adds nothing.
  std::vector<Action> best_actions() const {
    if (!today_) return {};
    std::vector<Action> actions;
    std::vector<Claim> taken;
    Saving so_far{0, 0};
    for (auto& each : ranked()) {
      Candidate& candidate = each.second;
      if (actions.size() == most_actions) break;
      std::vector<Claim> claims = taken;
      // A library is slimmed in one way only.
      std::erase_if(claims, [&](const Claim& claim) {
        return candidate.is_route && claim.part == Claim::Part::code &&
               std::ranges::count(candidate.claims, claim.entry, &Claim::entry) != 0;
      });
      add(claims, as_shipped(candidate.claims));
      const Saving saving = total_of(claims, &shipped_);
      if (std::pair(saving.download_bytes, saving.bytes) <= std::pair(so_far.download_bytes, so_far.bytes) ||
          saving.bytes < so_far.bytes)
        continue;
      Action& action = actions.emplace_back(std::move(candidate.action));
      action.bytes_after = less(today_->bytes, saving.bytes);
      if (const auto now = today_->download_bytes)
        action.download_bytes_after = less(*now, saving.download_bytes.value_or(0));
      taken = std::move(claims);
      so_far = saving;
    }
    return actions;
  }

 private:
  void choose_shipment(const Device& device) {
    const App& app = *device.app;
    Sizes sizes = device.share->sizes;
    const bool is_split = app.kind == AppKind::aab || app.kind == AppKind::splits;
    shipped_ = device.entries;
    if (!is_split) {
      sizes = {};
      for (const Module& module : app.modules) {
        sizes += module.sizes;
        shipped_.insert(shipped_.end(), module.entries.begin(), module.entries.end());
      }
      shipped_ = with_nested(sorted_set(std::move(shipped_)), inventory_);
      if (const Input& input = inventory_.inputs[app.input];
          apps_.size() == 1 && inventory_.inputs.size() == 1)
        sizes = {sizes.bytes, input.bytes, input.download_bytes};
    }
    const bool is_file = app.kind != AppKind::aab;
    const bool is_several = app.kind == AppKind::files && inventory_.inputs.size() > 1;
    today_ = {is_several ? "these files" : std::string(base_name(app.path)),
              is_split ? device.share->abi : "", is_file, is_file ? sizes.stored_bytes : sizes.bytes,
              sizes.download_bytes};
  }

  // A claim counts uncompressed bytes, and a file may hold them deflated.
  std::vector<Claim> as_shipped(std::vector<Claim> claims) const {
    for (Claim& claim : claims) {
      const Entry& entry = inventory_.entries[claim.entry];
      if (!today_ || !today_->is_file_size || !entry.is_compressed) continue;
      claim.bytes = claim.part == Claim::Part::file ? entry.stored_bytes
                                                    : std::min(claim.download_bytes, entry.stored_bytes);
    }
    return claims;
  }

  // Pruning comes first, being the easiest, unless a whole library should go. A rebuild comes after the other
  // sure fixes if pruning gives most of what it does.
  RankedCandidates ranked() const {
    const Device& device = devices_.front();
    std::vector<Candidate> candidates = list_candidates(inventory_, advice_, routes_, device.entries);
    const bool prunes = !candidates.empty() && candidates.front().action.id == "prune";
    RankedCandidates by_rank;
    for (Candidate& candidate : candidates) {
      Action& action = candidate.action;
      action.saving = action.id == "extra-abis" ? Saving() : total_of(candidate.claims, &device.entries);
      if (saves_anything(action.saving)) {
        action.abi = device.share->abi;
      } else {
        action.saving = total_of(candidate.claims);
      }
      const bool removes_runtime = std::ranges::any_of(advice_.findings, [&](const Finding& finding) {
        return finding.rule == action.id && !finding.action.empty() && !finding.claims.empty() &&
               finding.claims.front().part == Claim::Part::file;
      });
      const bool leads = action.id == (prunes ? "prune" : "rebuild");
      const Rank rank(removes_runtime, leads, !action.is_conditional, action.id != "rebuild",
                      total_of(candidate.claims, &shipped_).download_bytes, action.saving.bytes);
      by_rank.emplace(rank, std::move(candidate));
    }
    return by_rank;
  }

  const Inventory& inventory_;
  const Advice& advice_;
  const Routes& routes_;
  std::vector<App> apps_;
  std::vector<Claim> pruned_;
  std::vector<Claim> rebuilt_;
  std::vector<Device> devices_;  // the one that the report leads with is first
  std::optional<Shipment> today_;
  std::vector<size_t> shipped_;  // its entries, sorted
};

}  // namespace

Overview overview_of(const Inventory& inventory, const Advice& advice, Routes routes) {
  const Summariser summariser(inventory, advice, routes);
  Overview overview{.verdict = verdict_of(inventory, advice),
                    .today = summariser.today(),
                    .devices = summariser.outlooks(),
                    .actions = summariser.best_actions()};
  overview.routes = std::move(routes);
  return overview;
}

}  // namespace tare
