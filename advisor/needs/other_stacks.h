#pragma once

#include <vector>

#include <set>
#include "analyzer/inventory.h"
#include "analyzer/ml/other_runtimes.h"

namespace tare {

// An ML library whose ops are not mapped, with what the inputs hold of it.
struct OtherStack {
  const OtherRuntime* runtime = nullptr;
  std::vector<const Library*> libraries;
  std::vector<const Entry*> model_files;
};

std::vector<OtherStack> find_other_stacks(const Inventory& inventory);

// The paths of all their model files.
std::set<std::string_view> models_of_other_stacks(const Inventory& inventory);

}  // namespace tare
