// What the recipes for TensorFlow's repository and for LiteRT's share: the choice of ops and types.
#pragma once

#include "advisor/recipe/draft.h"

namespace tare {

// The later of the two series that data/kernels.tsv describes. LiteRT 2.2.0 is built on it.
inline constexpr std::string_view recent_tflite_version = "2.21.0";

// Whether an op, or a version of one, is newer than the earlier series.
bool needs_recent_kernels(const Needs& needs);

// Adds the files, flags and defines. `folder` is where the checkout has the runtime.
void write_kernel_selection(Draft& draft, std::string_view folder, bool is_recent);

bool calls_for_litert(const Inventory& inventory, const RecipeOptions& options);

}  // namespace tare
