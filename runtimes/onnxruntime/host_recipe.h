#pragma once

#include <string>

#include "advisor/recipe/recipe.h"
#include "runtimes/onnxruntime/host_library.h"
#include "slimmer/verify/runner.h"

namespace tare {

// Makes `recipe` again, now that a host library can run ONNX Runtime's optimiser on the inventory's .onnx
// models. The format "ort" converts them, into the recipe's models/, for a minimal build; "onnx" leaves them,
// and keeps the ops of their optimised graphs too; "auto" takes whichever makes library and models smaller.
Recipe remake_with_host(const Recipe& recipe, const Inventory& inventory, const RecipeOptions& options,
                        const HostRequest& request, Workers& workers);

}  // namespace tare
