#include "advisor/recipe/levers.h"

#include "advisor/savings/relocation_tables.h"

namespace tare {

std::vector<std::string> profile_names() {
  return {"smallest", "balanced", "fastest"};
}

std::vector<std::string> lever_names() {
  return {"ops", "dtypes", "components", "os", "lto", "gc", "icf", "exports", "packing", "unwind"};
}

std::vector<std::string> droppable_features() {
  return {"xnnpack", "nnapi", "gpu", "webgpu", "telemetry", "llm"};
}

std::set<std::string> chosen_levers(const RecipeOptions& options) {
  const std::vector<std::string> all = lever_names();
  std::set<std::string> levers(all.begin(), all.end());
  if (options.profile != "smallest") levers.erase("unwind");
  if (options.profile == "fastest") levers.erase("os");
  for (const std::string& lever : options.without) levers.erase(lever);
  return levers;
}

Flags flags_for(const RuntimeRecipe& recipe, const std::string& profile) {
  const auto pulled = [&](const char* lever) { return recipe.levers.contains(lever); };
  const bool smallest = profile == "smallest";
  Flags flags;
  flags.compile = {!pulled("os") ? "-O3" : smallest ? "-Oz" : "-Os"};
  if (pulled("lto")) {
    flags.compile.emplace_back("-flto");
    flags.link = flags.compile;  // the linker then does the optimising
  }
  flags.compile.insert(flags.compile.end(), {"-ffunction-sections", "-fdata-sections"});
  flags.link.emplace_back(pulled("gc") ? "-Wl,--gc-sections" : "-Wl,--no-gc-sections");
  if (pulled("icf")) flags.link.emplace_back(smallest ? "-Wl,--icf=all" : "-Wl,--icf=safe");
  flags.link.insert(flags.link.end(), {"-Wl,--as-needed", "-Wl,-O2", "-Wl,-s"});
  if (recipe.android) flags.link.emplace_back(page_size_flag);
  flags.android_link = {packing_flag(pulled("packing") ? recipe.min_sdk : 0)};
  return flags;
}

}  // namespace tare
