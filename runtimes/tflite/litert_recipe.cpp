// LiteRT 2's libLiteRt.so, from its own repository. The kernels are TensorFlow Lite's, under tflite/.
#include <algorithm>

#include "runtimes/tflite/kernel_selection.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

bool is_litert_api(std::string_view symbol) {
  return symbol.starts_with("LiteRt") || symbol.starts_with("kLiteRt");
}

// Upstream's CMake build has no Java bindings.
bool is_litert_alone(const Library& library) {
  return library.holds(tflite_runtime) &&
         std::ranges::binary_search(library.exports, "LiteRtCreateCompiledModel") &&
         std::ranges::all_of(library.exports, is_litert_api);
}

void write_litert(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  if (recipe.libraries.empty()) recipe.libraries = {"libLiteRt.so"};
  if (recipe.originals.empty() && draft.options.abis.empty()) {
    recipe.abis = {"arm64-v8a", "x86_64"};
    std::erase_if(recipe.notes, [](const std::string& note) { return note.starts_with("Assumed Android"); });
    recipe.notes.emplace_back("Assumed Android, on arm64-v8a and x86_64: --abi chooses others.");
  }
  // Its accelerators are libraries of their own, which stay as they are.
  for (const Feature each : {feature::nnapi, feature::gpu}) recipe.features.erase(each);
  write_kernel_selection(draft, "tflite", true);
  std::erase(draft.flags.compile, "-fno-exceptions");  // its build decides that for each target

  std::set<std::string> symbols;
  for (const Original& original : recipe.originals)
    symbols.insert(original.exports.begin(), original.exports.end());
  if (symbols.empty() || !draft.pulls("exports")) symbols = {"LiteRt*", "kLiteRt*"};
  draft.files["exports.lds"] =
      render("tflite/exports.lds.in", {.lists = {{"symbols", {symbols.begin(), symbols.end()}}}});
  draft.files["slim.cmake"] = recipe_template("tflite/litert/slim.cmake");
}

}  // namespace

bool calls_for_litert(const Inventory& inventory, const RecipeOptions& options) {
  const auto is_classic = [](const Library& each) {
    return each.holds(tflite_runtime) && !each.runtime->embedded;
  };
  return std::ranges::none_of(inventory.libraries, is_classic) &&
         (options.api == "compiled-model" || std::ranges::any_of(inventory.libraries, is_litert_alone));
}

const RecipeWriter litert_recipe{
    .repository = "google-ai-edge/LiteRT",
    .source_marker = "litert/CMakeLists.txt",
    .oldest_version = "2.1.0",
    .is_api = is_litert_api,
    .assume_version = [](const Needs&) { return std::string("2.2.0"); },
    .usual_features = [](std::string_view) { return Features{feature::xnnpack}; },
    .usual_min_sdk = [](std::string_view) { return 26; },
    .write = write_litert,
    .uses_cmake_driver = true,
    .title = "LiteRT",
    .templates = "tflite/litert",
    .builds_all_of = is_litert_alone};

}  // namespace tare
