// What the apps are made of. APKs that only older devices get are left out, as they repeat the others.
#pragma once

#include <string>
#include <vector>

#include "analyzer/package/app.h"
#include "analyzer/package/java_code.h"

namespace tare {

struct ContentRow {
  Category category = Category::other;
  std::string type;
  uint64_t files = 0;
  Sizes sizes;
};

struct PackageRow {
  std::string name;
  JavaCounts counts;
};

// Each gives the largest first.
std::vector<ContentRow> contents_by_type(const Inventory& inventory, const std::vector<App>& apps);
std::vector<PackageRow> package_rows(const JavaCode& code);

// All the DEX and class files that are the apps' code, as one.
JavaCode merged_java_code(const Inventory& inventory, const std::vector<App>& apps);

}  // namespace tare
