#include "slimmer/prune/package_sizes.h"

#include "analyzer/package/app.h"

namespace tare {
namespace {

// A device keeps an APK whole, with every ABI. Unless the manifest forbids it, it also unpacks its own
// libraries. Those of a bundle or an AAR are counted once, unpacked, as the build tools store them by
// default.
DeviceSizes sizes_on(const DeviceShare& device, const App& app, const Inventory& inventory) {
  Sizes libraries;
  for (const size_t i : device.entries) {
    if (!inventory.entries[i].abi.empty()) libraries += sizes_of(inventory.entries[i]);
  }
  const std::optional<bool> extracts = app.manifest.extracts_native_libraries;
  if (const Input& whole = inventory.inputs.front(); app.kind == AppKind::apk) {
    return {device.abi, whole.bytes + (extracts.value_or(true) ? libraries.bytes : 0),
            whole.download_bytes.value_or(0)};
  }
  const uint64_t packed_copy = extracts.value_or(false) ? libraries.stored_bytes : 0;
  return {device.abi, device.sizes.stored_bytes - libraries.stored_bytes + libraries.bytes + packed_copy,
          device.sizes.download_bytes.value_or(0)};
}

}  // namespace

PackageSizes measure_package(const std::string& path, const AnalysisRequest& settings, Workers& workers) {
  const Inventory inventory = analyze({.inputs = {path},
                                       .exact = settings.exact,
                                       .map_kernels = false,
                                       .sizes_only = true,
                                       .limits = settings.limits},
                                      workers);
  PackageSizes sizes{inventory.inputs.front().bytes, inventory.inputs.front().download_bytes.value_or(0)};
  if (const std::vector<App> apps = find_apps(inventory); !apps.empty()) {
    for (const DeviceShare& device : apps.front().abis)
      sizes.devices.push_back(sizes_on(device, apps.front(), inventory));
  }
  return sizes;
}

}  // namespace tare
