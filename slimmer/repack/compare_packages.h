#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

struct RepackFaults {
  std::vector<std::string> fatal;  // the app will not work
  std::vector<std::string> doubtful;
};

// What is wrong with the repacked package and was not wrong with the original.
RepackFaults compare_packages(const Inventory& before, const Inventory& after);

}  // namespace tare
