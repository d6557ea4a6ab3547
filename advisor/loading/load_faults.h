// What Android's linker will say of a library, worked out on paper.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// The libraries of one ABI that are installed together.
struct AppProcess {
  std::vector<const Library*> libraries;
  std::optional<int> min_sdk;
  std::optional<int> target_sdk;
  std::set<std::string, std::less<>> device_libraries;  // of <uses-native-library>
  std::set<std::string, std::less<>> other_files;       // by name: the app may unpack and load one itself
};

struct LoadFault {
  enum class Kind { missing_library, missing_symbol, symbol_version, newer_android, malformed };
  Kind kind = Kind::missing_library;
  bool is_certain = true;  // of the process as it is given
  std::string cause;       // follows "it"
  std::string fix;
  std::vector<std::string> evidence;  // one for each library or symbol
  int first_sdk = 0;                  // that loads it, for newer_android
};

// At most one of each kind. A fault of a library that this one needs is that one's own.
std::vector<LoadFault> find_load_faults(const Library& library, const AppProcess& process);

// Whether Java code, or the system, calls into it.
bool has_java_entry(const Library& library);

}  // namespace tare
