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

// With the first alone, GNU ld ends the read-only relocated data inside a 16 KB page.
inline constexpr std::string_view page_size_flag = "-Wl,-z,max-page-size=16384,-z,common-page-size=16384";

// For GCC and Clang. Every way to build a recipe takes its flags from here.
struct Flags {
  std::vector<std::string> compile;
  std::vector<std::string> link;
  std::vector<std::string> android_link;
};

Flags flags_for(const RuntimeRecipe& recipe, const std::string& profile);

}  // namespace tare
