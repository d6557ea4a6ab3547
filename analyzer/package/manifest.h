#pragma once

#include <optional>
#include <string>

#include <set>
#include "analyzer/package/kinds.h"
#include "analyzer/support/bytes.h"

namespace tare {

// What <uses-sdk> states. A preview's code name, or a build placeholder, states nothing.
struct SdkLevels {
  std::optional<int> min;
  std::optional<int> target;
};

struct Manifest {
  std::optional<std::string> package;
  std::optional<int64_t> version_code;
  std::optional<std::string> version_name;
  SdkLevels sdk;
  bool is_debuggable = false;
  std::optional<bool> extracts_native_libraries;
  std::set<std::string, std::less<>> native_libraries;  // the device's own that it asks for
  bool uses_internet = false;

  std::string split;  // "config.arm64_v8a", or a feature's name; empty for a base
  bool is_asset_pack = false;
  Delivery delivery = Delivery::install_time;
};

// Reads an AndroidManifest.xml in any form: binary (APK), protobuf (bundle) or text (AAR). Throws Error.
Manifest read_manifest(Bytes file);

}  // namespace tare
