#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "advisor/rules/advice.h"

namespace tare {

struct RecipeOptions {
  std::string profile = "balanced";
  std::vector<std::string> without;  // levers to leave alone
  std::vector<std::string> drop;     // accelerators and other parts to leave out
  bool training = false;
  bool has_host_library = false;
  // For what the inputs do not say.
  std::string runtime;
  std::string runtime_version;
  std::string api;  // "jni" or "c"
  std::optional<int> min_sdk;
  std::vector<std::string> abis;
};

// A library in the app that a slim one replaces.
struct Original {
  std::string path;
  std::string library;  // its file name
  std::string abi;
  bool android = false;
  uint64_t bytes = 0;
  std::optional<uint64_t> download_bytes;
  std::optional<Forecast> expected;  // with this recipe's levers
  std::vector<std::string> exports;  // those that the slim one must have too
};

// A model that goes into the app in another format.
struct ReplacementModel {
  std::string path;  // under models/, in the recipe and in a build's output
  uint64_t original_bytes = 0;
  uint64_t bytes = 0;
};

// How to rebuild one runtime, and what to expect of the result.
struct RuntimeRecipe {
  std::string name;
  std::string version;
  bool version_is_assumed = false;
  std::string source_marker;  // a file by which a checkout is recognised
  bool android = true;
  int min_sdk = 0;
  std::vector<std::string> abis;
  std::vector<std::string> libraries;  // file names
  std::set<std::string> levers;        // those pulled
  Features features;
  std::vector<Original> originals;  // none if only models were given
  std::vector<Model> models;
  std::vector<OpId> ops;  // sorted: the models' own, and those kept for another reason
  std::vector<ReplacementModel> converted_models;
  std::vector<std::string> notes;  // assumptions and warnings, one sentence or two each
};

// All of this but `files` is stored as recipe.json.
struct Recipe {
  std::string profile;
  std::vector<RuntimeRecipe> runtimes;
  std::map<std::string, std::string> files;  // by path in the recipe's folder
};

// What a full library on this machine made of the models that its optimiser rewrites.
struct HostResults {
  const Runtime* runtime = nullptr;
  std::vector<ReplacementModel> converted;  // the inventory already has these in their new format
  std::vector<Model> optimised_graphs;      // of the models that stay as they are: their ops are kept too
  std::vector<std::string> notes;
};

// Those that stand against a recipe for any of the runtimes that make_recipe() would write for.
std::vector<Sign> signs_against_recipe(const Inventory& inventory, const RecipeOptions& options);

// One recipe for each runtime that a model needs. Throws Error, with the reason and the way out, rather than
// write one that could break the app.
Recipe make_recipe(const Inventory& inventory, const Advice& advice, const RecipeOptions& options,
                   const HostResults& host = {});

}  // namespace tare
