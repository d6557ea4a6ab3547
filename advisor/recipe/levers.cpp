#include "advisor/recipe/levers.h"

#include <utility>

#include "advisor/savings/ladder.h"
#include "advisor/savings/relocation_tables.h"

namespace tare {
namespace {

uint64_t scaled(uint64_t size, uint64_t after, uint64_t before) {
  return before == 0 ? size : size * after / before;
}

}  // namespace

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
  flags.android_link = {"-Wl,-z,max-page-size=16384", packing_flag(pulled("packing") ? recipe.min_sdk : 0)};
  return flags;
}

std::optional<Forecast> expected_size(const std::vector<Forecast>& ladder,
                                      const std::set<std::string>& levers,
                                      std::span<const OptionalPart> dropped) {
  if (ladder.empty() || !levers.contains("ops")) return std::nullopt;
  Forecast result = ladder.front();
  const auto drop_parts = [&] {
    if (!dropped.empty()) result = without_parts(result, std::exchange(dropped, {}));
  };
  for (size_t i = 1; i < ladder.size(); ++i) {
    const Forecast& before = ladder[i - 1];
    const Forecast& forecast = ladder[i];
    if (forecast.lever != "dtypes") drop_parts();
    if (forecast.lever == "components" || !levers.contains(forecast.lever)) continue;
    result.lever = forecast.lever;
    result.basis = forecast.basis;
    result.bytes_after = scaled(result.bytes_after, forecast.bytes_after, before.bytes_after);
    auto& download = result.download_bytes_after;
    if (download && forecast.download_bytes_after && before.download_bytes_after)
      download = scaled(*download, *forecast.download_bytes_after, *before.download_bytes_after);
  }
  drop_parts();
  return result;
}

}  // namespace tare
