// Java and Kotlin code by package, from DEX files and class files.
#pragma once

#include <map>
#include <optional>
#include <string>

#include <algorithm>
#include <vector>
#include "analyzer/support/bytes.h"

namespace tare {

// What is defined, not what is referred to.
struct JavaCounts {
  uint64_t classes = 0;
  uint64_t methods = 0;
  uint64_t fields = 0;
  uint64_t bytes = 0;

  JavaCounts& operator+=(const JavaCounts& other) {
    classes += other.classes;
    methods += other.methods;
    fields += other.fields;
    bytes += other.bytes;
    return *this;
  }
};

// Of a class or a method in JavaCode::outside_calls, so that a crafted file cannot fill the memory with them.
constexpr size_t longest_java_name = 300;

struct JavaCode {
  // By name, as in "androidx.core.app". Their bytes sum to the file's: what no class owns has a name in
  // brackets, and no classes.
  std::map<std::string, JavaCounts, std::less<>> packages;
  std::optional<int> dex_version;
  // The ids in a DEX file, of which it can hold 65,536 each.
  uint64_t method_references = 0;
  uint64_t field_references = 0;

  // The methods that are called from another package than their own, its parent or a child, such as
  // "a.b.C.run", each with one class that does. The platform's methods are left out.
  std::map<std::string, std::string, std::less<>> outside_calls;

  // Classes are named as in "a/b/C".
  void add_call(std::string_view caller, std::string_view callee, std::string_view method);

  // For a DEX file, whose classes are too many to keep by name.
  std::vector<size_t> class_hashes;  // sorted
  bool defines(std::string_view name) const {
    return std::ranges::binary_search(class_hashes, std::hash<std::string_view>()(name));
  }

  JavaCounts total() const {
    JavaCounts sum;
    for (const auto& [name, counts] : packages) sum += counts;
    return sum;
  }
};

// "a.b" for the class "a/b/C".
std::string package_of_class(std::string_view name);

// Both throw Error.
JavaCode read_dex(Bytes file);
JavaCode read_class_file(Bytes file);

}  // namespace tare
