#pragma once

#include <string>
#include <vector>

#include "analyzer/analyze.h"

namespace tare {

struct DeviceSizes {
  std::string abi;
  uint64_t installed_bytes = 0;  // without what Android compiles from the DEX files
  uint64_t download_bytes = 0;
};

struct PackageSizes {
  uint64_t bytes = 0;
  uint64_t download_bytes = 0;       // of the whole file
  std::vector<DeviceSizes> devices;  // arm64-v8a first
};

// Of an APK, AAB or AAR, with the precision and limits of `settings`.
PackageSizes measure_package(const std::string& path, const AnalysisRequest& settings, Workers& workers);

}  // namespace tare
