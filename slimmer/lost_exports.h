#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// What a library exported, and neither its replacement nor any library beside that does.
struct LostExports {
  std::vector<std::string> imported;  // by a library beside it, which then cannot load
  std::vector<std::string> jni;       // which the JVM looks up
  std::vector<std::string> api;       // which dlsym may look up, as it does for Dart and C#
  bool keeps_api = false;             // some function of the last two kinds is left
};

LostExports lost_exports(const Library& original, const Library& replacement,
                         const std::vector<const Library*>& neighbours);

}  // namespace tare
