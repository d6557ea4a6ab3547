#include "advisor/needs/other_stacks.h"

#include <algorithm>
#include <set>

#include "analyzer/support/text.h"

namespace tare {
namespace {

// Its type tells where its name does not.
bool has_own_format(const OtherRuntime& runtime, const Entry& entry) {
  return std::ranges::any_of(runtime.model_endings, [&](std::string_view ending) {
    return entry.path.ends_with(ending) || ending.substr(1) == entry.type;
  });
}

// A format that a mapped runtime loads too is that one's, if it is there.
bool is_left_to(const OtherRuntime& runtime, const Inventory& inventory, const Entry& entry) {
  if (std::ranges::count(runtime.formats, entry.type) == 0) return false;
  const Runtime& usual = *find_model_format(entry.type)->runtime;
  return std::ranges::none_of(inventory.libraries, [&](const Library& each) { return each.holds(usual); });
}

std::vector<const Entry*> model_files_of(const OtherRuntime& runtime, const Inventory& inventory) {
  const auto stem_of = [](std::string_view path) { return path.substr(0, path.rfind('.')); };
  std::set<std::string_view> graphs;
  for (const Entry& entry : inventory.entries) {
    if (has_own_format(runtime, entry)) graphs.insert(stem_of(entry.path));
  }
  std::vector<const Entry*> files;
  for (const Entry& entry : inventory.entries) {
    const bool is_weights = entry.path.ends_with(".bin") && graphs.contains(stem_of(entry.path));
    if (is_weights || has_own_format(runtime, entry) || is_left_to(runtime, inventory, entry))
      files.push_back(&entry);
  }
  return files;
}

}  // namespace

std::vector<OtherStack> find_other_stacks(const Inventory& inventory) {
  std::vector<OtherStack> stacks;
  for (const OtherRuntime& runtime : all_other_runtimes()) {
    OtherStack stack{&runtime};
    for (const Library& library : inventory.libraries) {
      if (std::ranges::count(library.other_runtimes, &runtime) != 0) stack.libraries.push_back(&library);
    }
    if (stack.libraries.empty()) continue;
    std::ranges::stable_sort(stack.libraries, {}, &Library::abi);
    stack.model_files = model_files_of(runtime, inventory);
    stacks.push_back(std::move(stack));
  }
  return stacks;
}

std::set<std::string_view> models_of_other_stacks(const Inventory& inventory) {
  std::set<std::string_view> paths;
  for (const OtherStack& stack : find_other_stacks(inventory)) {
    for (const Entry* entry : stack.model_files) paths.insert(entry->path);
  }
  return paths;
}

}  // namespace tare
