#pragma once

#include <string>

#include "advisor/recipes/recipe.h"
#include "slimmer/convert/ort_host.h"

namespace tare {

// Makes `recipe` again, now that `host` can run ONNX Runtime's optimiser on the inventory's .onnx models.
// `model_format` "ort" converts them, into the recipe's models/, for a minimal build; "onnx" leaves them, and
// keeps the ops of their optimised graphs too; "auto" takes whichever makes library and models smaller.
Recipe remake_with_host(const Recipe& recipe, const Inventory& inventory, const RecipeOptions& options,
                        const OrtHost& host, const std::string& model_format, Workers& workers);

}  // namespace tare
