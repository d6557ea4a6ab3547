// The inputs as apps: what is installed together, and what each device downloads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "analyzer/package/bundle_tables.h"
#include "analyzer/package/manifest.h"

namespace tare {

struct Sizes {
  uint64_t bytes = 0;  // uncompressed
  uint64_t stored_bytes = 0;
  std::optional<uint64_t> download_bytes = 0;

  Sizes& operator+=(const Sizes& other);
};

Sizes sizes_of(const Entry& entry);

// An APK, a module of a bundle, an AAR or an expansion file.
struct Module {
  std::string name;  // "base", "camera", "config.arm64_v8a"
  ModuleKind kind = ModuleKind::base;
  Delivery delivery = Delivery::install_time;
  std::string path;    // of its file, or its folder in a bundle
  std::string prefix;  // of its entries' paths
  size_t input = 0;
  std::vector<size_t> entries;  // indices into Inventory::entries, without what is nested in them
  Sizes sizes;
  bool is_apk = false;  // its sizes are then the whole file's, and not the sum of its entries'
};

// What one device gets.
struct DeviceShare {
  std::string abi;  // empty if the app has no native code
  Sizes sizes;
  std::vector<size_t> entries;  // sorted
};

struct App {
  std::string path;
  AppKind kind = AppKind::files;
  size_t input = 0;  // that of its base
  Manifest manifest;
  std::optional<BundleConfig> bundle_config;
  std::vector<Module> modules;    // the base first
  std::vector<DeviceShare> abis;  // at install time; arm64-v8a first

  // Whether all the code that will run with its libraries is in it.
  bool is_whole() const {
    return kind != AppKind::aar && kind != AppKind::files && modules.front().kind == ModuleKind::base;
  }
};

// In the order of the inputs. Split APKs join the base of their package and version, from whichever input.
std::vector<App> find_apps(const Inventory& inventory);

// Sets the `app` of each entry and library by App::is_whole(), so that it is the same whether the app was
// named itself or found in a folder or an archive.
void number_whole_apps(Inventory& inventory);

}  // namespace tare
