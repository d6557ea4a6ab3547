#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "analyzer/package/zip.h"
#include "analyzer/support/limits.h"

namespace tare {

struct Repacked {
  const ZipArchive& original;
  const Inventory& before;
  const Inventory& after;
  Limits limits;
  bool accepts_converted = false;  // as RepackRequest's
};

struct RepackFaults {
  std::vector<std::string> fatal;  // the app will not work
  std::vector<std::string> doubtful;
};

// What is wrong with the repacked package and was not wrong with the original.
RepackFaults compare_packages(const Repacked& package);

}  // namespace tare
