#include "analyzer/package/app.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "analyzer/package/device_share.h"
#include "analyzer/package/entry_facts.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// An input, or an archive in one.
struct Container {
  std::string path;
  InputKind kind;
  std::string prefix;
  size_t input = 0;
  Sizes sizes;
  std::vector<size_t> children;
};

// An APK, before it is known which app it is part of.
struct Apk {
  Module module;
  Manifest manifest;
  const Container* set = nullptr;  // the archive or directory that holds it, if any
  bool is_alternative = false;
};

ModuleKind module_kind(const Manifest& manifest) {
  if (manifest.split.empty()) return ModuleKind::base;
  if (manifest.split.starts_with("config.") || manifest.split.find(".config.") != std::string::npos)
    return ModuleKind::config;
  return manifest.is_asset_pack ? ModuleKind::asset_pack : ModuleKind::feature;
}

class AppFinder {
 public:
  explicit AppFinder(const Inventory& inventory) : entries_(inventory.entries), children_(entries_.size()) {
    for (size_t i = 0; i < inventory.inputs.size(); ++i) {
      const Input& input = inventory.inputs[i];
      inputs_.push_back({input.path, input.kind, "", i, {0, input.bytes, input.download_bytes}});
    }
    std::vector<size_t> parents;
    for (size_t i = 0; i < entries_.size(); ++i) {
      parents.resize(entries_[i].depth);
      (parents.empty() ? inputs_[entries_[i].input].children : children_[parents.back()]).push_back(i);
      parents.push_back(i);
    }
  }

  std::vector<App> find() {
    for (const Container& input : inputs_) {
      if (input.kind != InputKind::model && !visit(input, nullptr)) add_files(input, input.children);
    }
    join_apks();
    std::ranges::stable_sort(apps_, {}, &App::input);
    return std::move(apps_);
  }

 private:
  template <typename Fact>
  const Fact* fact_among(const std::vector<size_t>& files, std::optional<Fact> EntryFacts::* member) const {
    for (const size_t index : files) {
      if (const Fact* fact = fact_of(entries_[index], member)) return fact;
    }
    return nullptr;
  }

  Manifest manifest_among(const std::vector<size_t>& files) const {
    const Manifest* manifest = fact_among(files, &EntryFacts::manifest);
    return manifest != nullptr ? *manifest : Manifest{};
  }

  Module make_module(const Container& container, const std::vector<size_t>& files,
                     const Manifest& manifest) const {
    Module module{manifest.split.empty() ? "base" : manifest.split,
                  module_kind(manifest),
                  manifest.delivery,
                  container.path,
                  container.prefix,
                  container.input,
                  files};
    for (const size_t index : files) module.sizes += sizes_of(entries_[index]);
    return module;
  }

  // Whether it is an Android package or holds one. A package inside an app is only one of its files.
  bool visit(const Container& container, const Container* set) {
    if (container.kind == InputKind::apk) {
      add_apk(container, set);
    } else if (container.kind == InputKind::aab) {
      add_bundle(container);
    } else if (container.kind == InputKind::aar) {
      const Manifest manifest = manifest_among(container.children);
      apps_.push_back({container.path,
                       AppKind::aar,
                       container.input,
                       manifest,
                       {},
                       {make_module(container, container.children, manifest)}});
    } else {
      return visit_children(container);
    }
    return true;
  }

  bool visit_children(const Container& container) {
    std::vector<size_t> loose;
    for (const size_t index : container.children) {
      const Entry& entry = entries_[index];
      if (!children_[index].empty()) {
        nested_.push_back({entry.path,
                           input_kind_named(entry.type),
                           member_path(entry.path, ""),
                           entry.input,
                           {0, entry.bytes, entry.download_bytes},
                           children_[index]});
        if (visit(nested_.back(), &container)) continue;
      }
      loose.push_back(index);
    }
    if (loose.size() == container.children.size()) return false;
    if (std::ranges::any_of(loose, [&](size_t i) { return !entries_[i].abi.empty(); }))
      add_files(container, loose);
    return true;
  }

  void add_files(const Container& container, const std::vector<size_t>& files) {
    const Manifest manifest = manifest_among(files);  // an unpacked APK has one
    Module module = make_module(container, files, {});
    module.kind = ModuleKind::files;
    apps_.push_back({container.path, AppKind::files, container.input, manifest, {}, {std::move(module)}});
  }

  void add_apk(const Container& container, const Container* set) {
    Apk apk{.manifest = manifest_among(container.children), .set = set};
    apk.module = make_module(container, container.children, apk.manifest);
    apk.module.sizes = {apk.module.sizes.bytes, container.sizes.stored_bytes, container.sizes.download_bytes};
    apk.module.is_apk = true;
    if (set != nullptr) {
      const std::string name = container.path.substr(set->prefix.size());
      const SplitTable* table = fact_among(set->children, &EntryFacts::split_table);
      apk.is_alternative = table != nullptr && !table->newest_splits.empty()
                               ? std::ranges::count(table->newest_splits, name) == 0
                               : name.starts_with("standalones/") || name.starts_with("instant/");
    }
    apks_.push_back(std::move(apk));
  }

  void add_bundle(const Container& container) {
    std::map<std::string, std::vector<size_t>> by_folder;
    for (const size_t index : container.children) {
      const std::string_view name = std::string_view(entries_[index].path).substr(container.prefix.size());
      const std::string folder(name.substr(0, name.find('/')));
      if (folder != name && folder != "META-INF" && folder != "BUNDLE-METADATA")
        by_folder[folder].push_back(index);
    }
    App app{container.path, AppKind::aab, container.input};
    if (const auto* config = fact_among(container.children, &EntryFacts::bundle_config))
      app.bundle_config = *config;
    by_folder.try_emplace("base");
    for (const auto& [folder, files] : by_folder) {
      Manifest manifest = manifest_among(files);
      manifest.split = folder == "base" ? "" : folder;
      Module module = make_module(container, files, manifest);
      module.path = container.prefix + folder;
      module.prefix = module.path + "/";
      if (folder == "base") app.manifest = manifest;
      app.modules.insert(folder == "base" ? app.modules.begin() : app.modules.end(), std::move(module));
    }
    apps_.push_back(std::move(app));
  }

  void add_expansion_files(const Container& set, App& app) const {
    for (const size_t index : set.children) {
      const Entry& entry = entries_[index];
      if (!entry.path.ends_with(".obb")) continue;
      app.modules.push_back({std::string(base_name(entry.path)),
                             ModuleKind::obb,
                             Delivery::install_time,
                             entry.path,
                             set.prefix,
                             entry.input,
                             {index},
                             sizes_of(entry)});
    }
  }

  // Of several APKs with one split name, a device gets one.
  void add_app(std::vector<Apk*> apks) {
    std::ranges::stable_sort(apks, {}, [](const Apk* apk) {
      return std::tuple(apk->is_alternative, !apk->manifest.split.empty(),
                        -apk->manifest.sdk.min.value_or(0));
    });
    const Apk& base = *apks.front();
    const bool is_set = apks.size() > 1 || (base.set != nullptr && base.set->kind == InputKind::xapk);
    App app{is_set && base.set != nullptr ? base.set->path : base.module.path,
            apks.size() > 1 ? AppKind::splits : AppKind::apk, base.module.input, base.manifest};
    std::map<std::string, Delivery> deliveries;
    for (Apk* apk : apks) {
      Module& module = app.modules.emplace_back(std::move(apk->module));
      if (apk != &base && (apk->is_alternative || deliveries.contains(module.name)))
        module.delivery = Delivery::alternative;
      deliveries.emplace(module.name, module.delivery);
    }
    for (Module& module : app.modules) {
      const auto owner = deliveries.find(module.name.substr(0, module.name.find(".config.")));
      if (module.delivery != Delivery::alternative && owner != deliveries.end())
        module.delivery = owner->second;
    }
    if (is_set && base.set != nullptr) add_expansion_files(*base.set, app);
    apps_.push_back(std::move(app));
  }

  // Two archives of splits are two apps, even of one version. Loose files may come from anywhere.
  void join_apks() {
    std::map<std::tuple<std::string, int64_t, std::string>, size_t> index;
    std::vector<std::vector<Apk*>> groups;
    for (Apk& apk : apks_) {
      const bool is_loose = apk.set == nullptr || apk.set->kind == InputKind::directory;
      const std::string set = is_loose ? "" : std::to_string(apk.set->input) + apk.set->path;
      const auto key =
          std::tuple(apk.manifest.package.value_or(""), apk.manifest.version_code.value_or(0), set);
      const auto [found, is_new] = index.try_emplace(key, groups.size());
      if (is_new) groups.emplace_back();
      groups[found->second].push_back(&apk);
    }
    for (const std::vector<Apk*>& group : groups) {
      if (std::ranges::any_of(
              group, [](const Apk* apk) { return !apk->manifest.split.empty() || apk->is_alternative; }) &&
          !std::ranges::all_of(group, &Apk::is_alternative)) {
        add_app(group);
      } else {
        for (Apk* apk : group) add_app({apk});
      }
    }
  }

  const std::vector<Entry>& entries_;
  std::vector<std::vector<size_t>> children_;  // of each entry
  std::vector<Container> inputs_;
  std::deque<Container> nested_;  // a deque, so that Apk::set stays valid
  std::vector<Apk> apks_;
  std::vector<App> apps_;
};

}  // namespace

Sizes& Sizes::operator+=(const Sizes& other) {
  bytes += other.bytes;
  stored_bytes += other.stored_bytes;
  download_bytes = download_bytes && other.download_bytes
                       ? std::optional(*download_bytes + *other.download_bytes)
                       : std::nullopt;
  return *this;
}

Sizes sizes_of(const Entry& entry) {
  return {entry.bytes, entry.stored_bytes, entry.download_bytes};
}

std::vector<App> find_apps(const Inventory& inventory) {
  std::vector<App> apps = AppFinder(inventory).find();
  for (App& app : apps) {
    const auto is_installed = [](const Module& module) { return module.delivery == Delivery::install_time; };
    for (const std::string& abi : device_abis(inventory, app))
      app.abis.push_back(device_share(inventory, app, abi, is_installed));
  }
  return apps;
}

void number_whole_apps(Inventory& inventory) {
  std::vector<Entry>& entries = inventory.entries;
  for (const App& app : AppFinder(inventory).find()) {
    if (!app.is_whole()) continue;
    for (const Module& module : app.modules) {
      for (const size_t file : module.entries) {
        size_t index = file;
        do {
          entries[index++].app = inventory.whole_apps;
        } while (index < entries.size() && entries[index].depth > entries[file].depth);
      }
    }
    ++inventory.whole_apps;
  }
  std::multimap<std::pair<size_t, std::string_view>, Library*> libraries;
  for (Library& library : inventory.libraries)
    libraries.emplace(std::pair(library.input, std::string_view(library.path)), &library);
  for (const Entry& entry : entries) {
    if (const auto found = libraries.extract({entry.input, entry.path})) found.mapped()->app = entry.app;
  }
}

}  // namespace tare
