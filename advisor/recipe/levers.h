#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "advisor/recipe/recipe.h"

namespace tare {

std::vector<std::string> profile_names();
std::vector<std::string> lever_names();
std::vector<std::string> droppable_features();

// The profile's levers, less those that the options leave alone.
std::set<std::string> chosen_levers(const RecipeOptions& options);

// For GCC and Clang. Every way to build a recipe takes its flags from here.
struct Flags {
  std::vector<std::string> compile;
  std::vector<std::string> link;
  std::vector<std::string> android_link;
};

Flags flags_for(const RuntimeRecipe& recipe, const std::string& profile);

// The size that the ladder gives when only these levers are pulled, and these parts dropped; nothing without
// the op whitelist.
std::optional<Forecast> expected_size(const std::vector<Forecast>& ladder,
                                      const std::set<std::string>& levers,
                                      std::span<const OptionalPart> dropped = {});

}  // namespace tare
