#include "slimmer/lost_exports.h"

#include <algorithm>

#include "advisor/needs/neighbours.h"
#include "advisor/recipe/draft.h"
#include "analyzer/elf/image.h"

namespace tare {
namespace {

// A runtime's API is known, and a rebuild hides the rest. Of any other library, each C name may be API.
auto api_test_for(const Library& library) {
  const bool is_runtime = library.runtime && !library.runtime->embedded;
  const auto is_runtime_api = is_runtime ? library.runtime->definition->recipe->is_api : nullptr;
  return [&library, is_runtime_api](const std::string& name) {
    if (is_runtime_api != nullptr) return is_runtime_api(name);
    return !name.starts_with('_') && std::ranges::count(library.image->versions, name, [](const auto& each) {
                                       return each.second.name;
                                     }) == 0;
  };
}

}  // namespace

LostExports lost_exports(const Library& original, const Library& replacement,
                         const std::vector<const Library*>& neighbours) {
  const auto is_api = api_test_for(original);
  LostExports lost;
  for (const std::string& name : original.exports) {
    const auto has_it = [&](const Library* each) { return std::ranges::binary_search(each->exports, name); };
    // The JVM calls each library's own JNI_OnLoad.
    const bool is_hook = name.starts_with("JNI_On");
    const bool is_jni = is_hook || name.starts_with("Java_");
    if (has_it(&replacement) || (!is_hook && std::ranges::any_of(neighbours, has_it))) {
      lost.keeps_api |= is_jni || is_api(name);
    } else if (importer_among(neighbours, name) != nullptr) {
      lost.imported.push_back(name);
    } else if (is_jni) {
      lost.jni.push_back(name);
    } else if (is_api(name)) {
      lost.api.push_back(name);
    }
  }
  return lost;
}

}  // namespace tare
