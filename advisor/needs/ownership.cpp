#include "advisor/needs/ownership.h"

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

using Standing = Ownership::Standing;

bool starts_with_one_of(std::string_view text, std::string_view words) {
  return !words.empty() && std::ranges::any_of(split(words, ' '),
                                               [&](std::string_view word) { return text.starts_with(word); });
}

const Sdk* sdk_of(const Library& library) {
  const std::vector<Sdk>& sdks = need_rules(*library.runtime).sdks;
  const auto sdk = std::ranges::find_if(sdks, [&](const Sdk& each) {
    const auto first = std::ranges::lower_bound(library.exports, each.api);
    return starts_with_one_of(base_name(library.path), each.libraries) ||
           (!each.api.empty() && first != library.exports.end() && first->starts_with(each.api));
  });
  return sdk == sdks.end() ? nullptr : &*sdk;
}

bool lies_in_place_of(const Sdk& sdk, const Model& model) {
  return std::ranges::any_of(split(model.path, '/'),
                             [&](std::string_view part) { return starts_with_one_of(part, sdk.places); });
}

bool lies_inside(const Library& library, const Model& model) {
  return model.location.is_embedded_in(library.path);
}

bool names(const Inventory& inventory, const Library& library, const Model& model) {
  return std::ranges::any_of(inventory.clues, [&](const ModelClue& clue) {
    return clue.path == library.path && file_name_in(clue) == base_name(model.path);
  });
}

// Whether the model came with this library, for the runtime in it.
bool came_with(const Inventory& inventory, const Library& library, const Model& model) {
  if (!library.runtime || library.runtime->definition != model.runtime || model.is_given) return false;
  if (lies_inside(library, model) || (is_private_copy(library) && names(inventory, library, model)))
    return true;
  const Sdk* sdk = sdk_of(library);
  return sdk != nullptr && (lies_in_place_of(*sdk, model) ||
                            (!sdk->bundle.empty() &&
                             std::ranges::any_of(model.location.archives, [&](const std::string& archive) {
                               return archive.ends_with(sdk->bundle);
                             })));
}

}  // namespace

bool is_private_copy(const Library& library) {
  if (const Sdk* sdk = sdk_of(library)) return sdk->api.empty();
  return library.runtime->embedded && !library.runtime->features.has_api();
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
      return other.holds(*library->runtime->definition) && !is_private_copy(other) &&
             other.input == library->input;
    });
    if (has_shared_runtime || (sdk_of(*library) != nullptr && !model.is_given))
      return {Standing::foreign, "it did not come with this library"};
  }
  if (model.is_given || model.runtime == nullptr) return {};
  for (const Sdk& sdk : model.runtime->needs->sdks) {
    if (lies_in_place_of(sdk, model)) return {Standing::borrowed, "it belongs to " + std::string(sdk.title)};
  }
  return {};
}

}  // namespace tare
