#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>

namespace tare {

// Something that one build of a runtime has and another lacks. Reports and recipes store its name.
struct Feature {
  std::string_view name;
};

// A runtime may add its own to this namespace.
namespace feature {
inline constexpr Feature jni{"jni"}, c{"c"}, cxx{"c++"};  // its APIs
inline constexpr Feature xnnpack{"xnnpack"}, nnapi{"nnapi"}, gpu{"gpu"}, webgpu{"webgpu"};
inline constexpr Feature telemetry{"telemetry"}, llm{"llm"}, training{"training"};
inline constexpr Feature minimal{"minimal"};        // loads only models that were optimised beforehand
inline constexpr Feature add_on{"add-on"};          // to a runtime in another library
inline constexpr Feature no_kernels{"no kernels"};  // and complete without any
}  // namespace feature

struct Features {
  std::set<std::string, std::less<>> names;

  Features() = default;
  Features(std::initializer_list<Feature> features) {
    for (const Feature each : features) insert(each);
  }

  bool empty() const { return names.empty(); }
  bool contains(Feature wanted) const { return names.contains(wanted.name); }
  bool has_api() const { return contains(feature::jni) || contains(feature::c) || contains(feature::cxx); }

  void insert(Feature added, bool is_present = true) {
    if (is_present) names.emplace(added.name);
  }
  void insert(const Features& others) { names.insert(others.names.begin(), others.names.end()); }
  bool erase(Feature dropped) { return names.erase(std::string(dropped.name)) != 0; }
};

}  // namespace tare
