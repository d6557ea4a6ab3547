// The dimensions that name whole files, or the parts of files that are not native code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// A share of a file that is not native code. It has the first name, or the other three.
struct FilePart {
  std::string package;
  std::string tensor;
  std::string type;
  std::string op;
  uint64_t bytes = 0;
  uint64_t classes = 0;
  uint64_t methods = 0;
};

// The parts sum to the entry's bytes. There are none for a file of another kind.
std::vector<FilePart> split_packages(const Entry& entry);
std::vector<FilePart> split_models(const Inventory& inventory, const Entry& entry);

// Each gives a name for every entry.
std::vector<std::string> name_entries(const Inventory& inventory);
std::vector<std::string> name_categories(const Inventory& inventory);
std::vector<std::string> name_types(const Inventory& inventory);
std::vector<std::string> name_abis(const Inventory& inventory);
std::vector<std::string> name_modules(const Inventory& inventory);

}  // namespace tare
