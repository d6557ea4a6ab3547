#include "analyzer/package/device_share.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/package/layout.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// What follows "config." in a split's name.
std::string configuration_of(const Module& module) {
  return module.name.substr(module.name.rfind('.') + 1);
}

std::string abi_of_split(const Module& module) {
  if (module.kind != ModuleKind::config) return {};
  std::string name = configuration_of(module);
  if (name != "x86_64") std::ranges::replace(name, '_', '-');
  return is_android_abi(name) ? name : "";
}

// The same for the splits of one module of which a device gets only one.
std::string family_of_split(const Module& module) {
  const std::string name = configuration_of(module);
  const std::string owner = module.name.substr(0, module.name.size() - name.size());
  for (const char* word : {"dpi", "tier_", "countries", "group_"}) {
    if (name.find(word) != std::string::npos) return owner + word;
  }
  for (const char* format : {"astc", "atc", "dxt1", "etc1_rgb8", "etc2", "latc", "paletted", "pvrtc", "s3tc",
                             "3dc", "other_tcf"}) {
    if (name == format) return owner + "textures";
  }
  return owner + "language";
}

std::vector<const Module*> received_modules(const App& app, const std::string& abi,
                                            const std::function<bool(const Module&)>& is_wanted) {
  std::vector<const Module*> received;
  std::map<std::string, const Module*> largest;
  for (const Module& module : app.modules) {
    if (module.delivery == Delivery::alternative || !is_wanted(module)) continue;
    const std::string its_abi = abi_of_split(module);
    if (module.kind != ModuleKind::config || (!abi.empty() && its_abi == abi)) received.push_back(&module);
    if (module.kind != ModuleKind::config || !its_abi.empty()) continue;
    const Module*& chosen = largest[family_of_split(module)];
    if (chosen == nullptr || chosen->sizes.stored_bytes < module.sizes.stored_bytes) chosen = &module;
  }
  for (const auto& [family, module] : largest) received.push_back(module);
  return received;
}

// Dots per inch, or 0 if the qualifier is no density.
int density_of(std::string_view qualifier) {
  constexpr std::pair<std::string_view, int> densities[] = {{"ldpi", 120},   {"mdpi", 160},  {"tvdpi", 213},
                                                            {"hdpi", 240},   {"xhdpi", 320}, {"xxhdpi", 480},
                                                            {"xxxhdpi", 640}};
  const auto* found = std::ranges::find(densities, qualifier, &std::pair<std::string_view, int>::first);
  return found == std::end(densities) ? 0 : found->second;
}

// The files of a bundle's module that only other devices get. Play keeps every density of a mipmap.
// An asset folder such as "textures#tcf_astc" is for the devices that its suffix names.
std::set<size_t> for_other_devices(const Inventory& inventory, const Module& module) {
  struct Choice {
    uint64_t rank = 0;
    std::vector<size_t> entries;
  };
  std::map<std::string, std::map<std::string_view, Choice>> families;
  for (const size_t index : module.entries) {
    const Entry& entry = inventory.entries[index];
    const std::string_view name = std::string_view(entry.path).substr(module.prefix.size());
    const size_t mark = name.find('#');
    if (name.starts_with("assets/") && mark < name.rfind('/')) {
      Choice& choice =
          families[std::string(name.substr(0, name.find('_', mark)))][name.substr(0, name.find('/', mark))];
      choice.rank += entry.stored_bytes;
      choice.entries.push_back(index);
    }
    const std::vector<std::string_view> parts = split(name, '/');
    if (parts.size() != 3 || parts[0] != "res" || parts[1].starts_with("mipmap")) continue;
    std::vector<std::string_view> qualifiers = split(parts[1], '-');
    const auto density = std::ranges::find_if(qualifiers, density_of);
    if (density == qualifiers.end()) continue;
    const uint64_t rank = density_of(*density);
    qualifiers.erase(density);
    families[join(qualifiers, "-") + "/" + std::string(parts[2].substr(0, parts[2].find('.')))][name] = {
        rank, {index}};
  }
  std::set<size_t> others;
  for (const auto& [family, choices] : families) {
    const auto best =
        std::ranges::max_element(choices, {}, [](const auto& choice) { return choice.second.rank; });
    for (const auto& [name, choice] : choices) {
      if (name != best->first) others.insert(choice.entries.begin(), choice.entries.end());
    }
  }
  return others;
}

}  // namespace

std::vector<std::string> device_abis(const Inventory& inventory, const App& app) {
  std::set<std::string> abis;
  for (const Module& module : app.modules) {
    if (module.delivery == Delivery::alternative) continue;
    abis.insert(abi_of_split(module));
    for (const size_t index : module.entries) abis.insert(inventory.entries[index].abi);
  }
  abis.erase("");
  if (abis.empty()) return {""};
  return {abis.begin(), abis.end()};
}

DeviceShare device_share(const Inventory& inventory, const App& app, const std::string& abi,
                         const std::function<bool(const Module&)>& is_wanted) {
  DeviceShare share{abi};
  for (const Module* module : received_modules(app, abi, is_wanted)) {
    const std::set<size_t> others =
        app.kind == AppKind::aab ? for_other_devices(inventory, *module) : std::set<size_t>();
    Sizes sizes = module->is_apk ? module->sizes : Sizes{};
    for (const size_t index : module->entries) {
      const Entry& entry = inventory.entries[index];
      if ((entry.abi.empty() || entry.abi == abi) && entry.category != Category::metadata &&
          !others.contains(index)) {
        share.entries.push_back(index);
        if (!module->is_apk) sizes += sizes_of(entry);
      } else if (module->is_apk) {
        sizes.bytes -= entry.bytes;
        sizes.stored_bytes -= entry.stored_bytes;
        if (sizes.download_bytes)
          *sizes.download_bytes -= std::min(*sizes.download_bytes, entry.share_of_download);
      }
    }
    share.sizes += sizes;
  }
  std::ranges::sort(share.entries);
  return share;
}

}  // namespace tare
