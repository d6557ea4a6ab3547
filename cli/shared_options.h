#pragma once

#include <optional>
#include <string>

#include "advisor/recipe/recipe.h"
#include "analyzer/analyze.h"
#include "cli/command_line.h"

namespace tare {

// The options that every command reading INPUTs has.
struct SharedOptions {
  AnalysisRequest request;
  unsigned threads = 0;
  std::optional<int> min_sdk;
};

void add_shared_options(Command& command, SharedOptions& options);

// The --max-… options. They are among the shared ones.
void add_limit_options(Command& command, Limits& limits);

// `recipe`, with what the shared options say about one.
RecipeOptions with_shared_options(RecipeOptions recipe, const SharedOptions& options);

}  // namespace tare
