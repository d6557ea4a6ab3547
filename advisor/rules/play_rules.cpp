#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "advisor/rules/app_rules.h"
#include "analyzer/package/device_share.h"
#include "analyzer/support/amount.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

class LimitChecker {
 public:
  explicit LimitChecker(const AppRuleInput& input) : input_(input) {}

  std::vector<Finding> check_all() {
    const App& app = input_.app;
    if (app.kind == AppKind::apk && app.is_whole()) {
      const Module& base = app.modules.front();
      check("apk", "It", {"", base.sizes, base.entries}, "Publish an app bundle, which has higher limits.");
    }
    if (app.kind != AppKind::aab) return std::move(findings_);
    for (const Module& module : app.modules) {
      const DeviceShare share = largest([&](const Module& each) { return &each == &module; });
      const std::string subject = "The module " + module.name;
      if (module.kind == ModuleKind::asset_pack) {
        check("asset-pack", subject, share, "Divide it into several asset packs.");
      } else if (!check("module", subject, share, move_out)) {
        check("large-module", subject, share, move_out);
      }
    }
    check("install-time", "What comes with the app", largest([](const Module& each) {
            return each.kind != ModuleKind::asset_pack || each.delivery == Delivery::install_time;
          }),
          "Deliver some asset packs on demand.");
    check("on-demand", "What comes after the app", largest([](const Module& each) {
            return each.kind == ModuleKind::asset_pack && each.delivery != Delivery::install_time;
          }),
          "Download some assets from a server of your own.");
    return std::move(findings_);
  }

 private:
  static constexpr std::string_view move_out = "Move large assets, such as models, into an asset pack.";

  DeviceShare largest(const std::function<bool(const Module&)>& is_wanted) const {
    DeviceShare most;
    for (const DeviceShare& device : input_.app.abis) {
      DeviceShare share = device_share(input_.inventory, input_.app, device.abi, is_wanted);
      if (share.sizes.download_bytes > most.sizes.download_bytes) most = std::move(share);
    }
    return most;
  }

  // Whether the limit is passed.
  bool check(const std::string& name, const std::string& subject, DeviceShare share, std::string_view fix) {
    const auto rows = upstream_rows("play_limits.tsv");
    const auto& row = *std::ranges::find(rows, name, [](const auto& each) { return each[0]; });
    const auto given = input_.options.play_limits.find(name);
    const uint64_t limit =
        given != input_.options.play_limits.end() ? given->second : std::stoull(std::string(row[1]));
    const uint64_t size = share.sizes.download_bytes.value_or(0);
    if (size <= limit) return false;

    Finding finding{"play-size-limit", row[2] == "error" ? Severity::error : Severity::warning,
                    input_.app.path,
                    fmt::format("{} downloads {}{}, which is {} over the {} {}", subject, human_size(size),
                                share.abi.empty() ? "" : " on " + share.abi, human_size(size - limit),
                                human_size(limit), row[3]),
                    fmt::format("{} If Play's limit has changed, pass --play-limit {}=SIZE.", fix, name)};
    const std::vector<Entry>& entries = input_.inventory.entries;
    std::ranges::stable_sort(share.entries, std::greater(),
                             [&](size_t i) { return entries[i].download_bytes; });
    share.entries.resize(std::min<size_t>(share.entries.size(), 5));
    for (const size_t i : share.entries)
      finding.evidence.push_back(fmt::format("{}: {} to download", entries[i].path,
                                             human_size(entries[i].download_bytes.value_or(0))));
    findings_.push_back(std::move(finding));
    return true;
  }

  const AppRuleInput& input_;
  std::vector<Finding> findings_;
};

}  // namespace

std::map<std::string, uint64_t> parse_play_limits(const std::vector<std::string>& settings) {
  std::set<std::string_view> names;
  for (const auto& row : upstream_rows("play_limits.tsv")) names.insert(row[0]);
  std::map<std::string, uint64_t> limits;
  for (const std::string& setting : settings) {
    const std::vector<std::string_view> parts = split(setting, '=');
    if (parts.size() != 2 || !names.contains(trim(parts[0])))
      throw Error("--play-limit {}: give NAME=SIZE, where NAME is one of {}", setting, join(names, ", "));
    limits[std::string(trim(parts[0]))] = parse_size(trim(parts[1]));
  }
  return limits;
}

std::vector<Finding> play_size_limits(const AppRuleInput& input) {
  return LimitChecker(input).check_all();
}

}  // namespace tare
