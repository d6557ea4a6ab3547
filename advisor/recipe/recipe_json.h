#pragma once

#include <string>
#include <string_view>

#include "advisor/recipe/recipe.h"

namespace tare {

// recipe.json, which holds all but Recipe::files.
std::string recipe_to_json(const Recipe& recipe);

// Throws Error with the cause if the text is damaged, or of a later schema.
Recipe recipe_from_json(std::string_view text);

}  // namespace tare
