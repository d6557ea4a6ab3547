#include "advisor/ownership.h"

#include <algorithm>

#include "analyzer/support/text.h"

namespace tare {
namespace {

using Standing = Ownership::Standing;

// An SDK that ships a runtime inside its own libraries, and models for it.
struct Sdk {
  std::string_view title;
  std::string_view libraries;  // how their file names start
  std::string_view places;     // how a folder or file on the way to its models starts
  std::string_view bundle;     // the extension of an archive of models that only it opens
  std::string_view api;        // how an export starts by which an app hands it models
};
constexpr Sdk sdks[] = {
    {"ML Kit",
     "libbarhopper libmlkit libface_detector liblanguage_id libxeno_native libtranslate_jni libdigitalink",
     "mlkit_ mlkit- models_bundled tflite_langid"},
    {.title = "MediaPipe",
     .libraries = "libmediapipe",
     .bundle = ".task",
     .api = "Java_com_google_mediapipe_"},
    {.title = "the Task Library", .api = "Java_org_tensorflow_lite_task_"},
};

bool starts_with_one_of(std::string_view text, std::string_view words) {
  return !words.empty() && std::ranges::any_of(split(words, ' '),
                                               [&](std::string_view word) { return text.starts_with(word); });
}

const Sdk* sdk_of(const Library& library) {
  const auto* sdk = std::ranges::find_if(sdks, [&](const Sdk& each) {
    const auto first = std::ranges::lower_bound(library.exports, each.api);
    return starts_with_one_of(base_name(library.path), each.libraries) ||
           (!each.api.empty() && first != library.exports.end() && first->starts_with(each.api));
  });
  return sdk == std::end(sdks) ? nullptr : sdk;
}

bool lies_in_place_of(const Sdk& sdk, const Model& model) {
  return std::ranges::any_of(split(model.path, '/'),
                             [&](std::string_view part) { return starts_with_one_of(part, sdk.places); });
}

bool lies_inside(const Library& library, const Model& model) {
  return model.path.starts_with(library.path + "@");
}

bool names(const Inventory& inventory, const Library& library, const Model& model) {
  return std::ranges::any_of(inventory.clues, [&](const ModelClue& clue) {
    return clue.path == library.path && file_name_in(clue) == base_name(model.path);
  });
}

// Whether the model came with this library, for the runtime in it.
bool came_with(const Inventory& inventory, const Library& library, const Model& model) {
  if (!library.runtime || library.runtime->name != model.runtime || model.is_given) return false;
  if (lies_inside(library, model) || (is_private_copy(library) && names(inventory, library, model)))
    return true;
  const Sdk* sdk = sdk_of(library);
  return sdk != nullptr &&
         (lies_in_place_of(*sdk, model) ||
          (!sdk->bundle.empty() && model.path.find(std::string(sdk->bundle) + "!/") != std::string::npos));
}

}  // namespace

bool is_private_copy(const Library& library) {
  if (const Sdk* sdk = sdk_of(library)) return sdk->api.empty();
  const Runtime& runtime = *library.runtime;
  return runtime.embedded && !runtime.features.contains("jni") && !runtime.features.contains("c") &&
         !runtime.features.contains("c++");
}

bool has_unknown_models(const Inventory& inventory, const Library& library) {
  if (sdk_of(library) != nullptr && is_private_copy(library)) return false;
  return library.runtime->embedded && std::ranges::none_of(inventory.models, [&](const Model& model) {
           return came_with(inventory, library, model);
         });
}

Ownership ownership_of(const Inventory& inventory, const Library* library, const Model& model) {
  if (library != nullptr && came_with(inventory, *library, model)) {
    return lies_inside(*library, model) ? Ownership{Standing::borrowed, "it lies inside the library"}
                                        : Ownership{};
  }
  Ownership ownership;
  for (const Library& other : inventory.libraries) {
    const bool is_beside = &other != library && (library == nullptr || other.abi == library->abi);
    if (is_beside && came_with(inventory, other, model))
      return {Standing::foreign, "it belongs to " + std::string(base_name(other.path))};
    if (!model.is_given && lies_inside(other, model)) {
      // Each ABI's library has its own copy.
      ownership = {is_beside ? Standing::borrowed : Standing::foreign,
                   "it lies inside " + std::string(base_name(other.path))};
    }
  }
  if (ownership.standing != Standing::own) return ownership;
  if (library != nullptr && is_private_copy(*library)) {
    const bool has_shared_runtime = std::ranges::any_of(inventory.libraries, [&](const Library& other) {
      return other.runtime && other.runtime->name == library->runtime->name && !is_private_copy(other) &&
             other.input == library->input;
    });
    if (has_shared_runtime || (sdk_of(*library) != nullptr && !model.is_given))
      return {Standing::foreign, "it did not come with this library"};
  }
  for (const Sdk& sdk : sdks) {
    if (!model.is_given && lies_in_place_of(sdk, model))
      return {Standing::borrowed, "it belongs to " + std::string(sdk.title)};
  }
  return {};
}

}  // namespace tare
