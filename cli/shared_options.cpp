#include "cli/shared_options.h"

namespace tare {

void add_shared_options(Command& command, SharedOptions& options) {
  command.option("--model", options.request.models, "A model that is not in the inputs; may be repeated");
  command.option("--ops", options.request.op_lists, "A file that lists needed ops; may be repeated");
  command.flag("--all-models", options.request.has_all_models,
               "The models found and named are all that the app runs");
  command.option("--abi", options.request.abis, "Read the libraries of this ABI only; may be repeated");
  command.flag("--exact", options.request.exact, "Download sizes by zlib at level 9, not the fast estimate");
  command.flag("--training", options.request.training,
               "The app trains its models on the device, and so needs more ops");
  command.option("--runtime", options.request.runtime, "The runtime meant, where the files do not say");
  std::vector<std::string> runtimes;
  for (const Runtime* runtime : known_runtimes()) runtimes.push_back(runtime->name);
  command.restrict_to("--runtime", runtimes);
  command.option("--runtime-version", options.request.assumed_version,
                 "Its version, where the library does not say");
  command.option("--min-sdk", options.min_sdk, "The app's minSdk, where no manifest says");
  command.restrict_to_range("--min-sdk", 1, 99);
  add_limit_options(command, options.request.limits);
  command.jobs_option(options.threads, "Threads");
}

void add_limit_options(Command& command, Limits& limits) {
  command.size_option("--max-unpacked", limits.unpacked_bytes,
                      "What an input may unpack to (1 GiB + 50 times its size)");
  command.option("--max-nesting", limits.nesting, "How many archives deep a file may lie (8)");
  command.restrict_to_range("--max-nesting", 0, 200);
  command.option("--max-entries", limits.entries, "How many entries an archive may have (1,000,000)");
  command.option("--max-model-depth", limits.model_depth,
                 "How deep a model's subgraphs or JSON may nest (200)");
  command.restrict_to_range("--max-model-depth", 1, highest_model_depth);
  command.option("--max-steps", limits.steps,
                 "How long a function that registers kernels may run (2,000,000)");
  command.restrict_to_range("--max-steps", 1, 2'000'000'000);
}

RecipeOptions with_shared_options(RecipeOptions recipe, const SharedOptions& options) {
  recipe.runtime = options.request.runtime;
  recipe.runtime_version = options.request.assumed_version;
  recipe.training = options.request.training;
  recipe.min_sdk = options.min_sdk;
  recipe.abis = options.request.abis;
  return recipe;
}

}  // namespace tare
