// Between recipe.cpp, which settles what all runtimes share, and the file of each runtime.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "advisor/needs/needs.h"
#include "advisor/recipe/levers.h"
#include "advisor/recipe/render.h"

namespace tare {

struct RecipeWriter;

struct Draft {
  const Inventory& inventory;
  const RecipeOptions& options;
  const Runtime& runtime;
  const RecipeWriter& writer;  // the runtime's, or a variant of it
  Needs needs;
  std::vector<const Library*> originals;  // parallel to recipe.originals
  // Those that hold the runtime among other code, if there is no original. Their own build gets the op list.
  std::vector<const Library*> larger_libraries;
  RuntimeRecipe recipe;
  bool changes_version = false;  // the slim library is of another version than the app's

  // Filled in for the runtime.
  Flags flags;
  std::vector<std::string> defines;  // CMake arguments
  Fields fields;
  // Templates to render once the shared fields are in, by the file's name in the runtime's folder.
  std::map<std::string, std::string> templates;
  std::map<std::string, std::string> files;  // by name in the runtime's folder

  bool pulls(const char* lever) const { return recipe.levers.contains(lever); }
  bool keeps(Feature wanted) const { return recipe.features.contains(wanted); }
  void add_switch(std::string_view option, bool is_on) {
    defines.push_back("-D" + std::string(option) + (is_on ? "=ON" : "=OFF"));
  }
  // For a build that differs from the app's by more than the ladder knows.
  void withdraw_predictions() {
    for (Original& original : recipe.originals) original.expected.reset();
  }
};

// `assume_version` and `write` are required; any other function may be null.
struct RecipeWriter {
  std::string repository;
  std::string source_marker;   // a file in its checkout; empty if the build needs none
  std::string oldest_version;  // that build.sh can build
  // Why a rebuild cannot stand in for this library; empty if it can.
  std::string (*objection)(const Library&) = nullptr;
  // Whether an export is part of the runtime's API, rather than one that leaked.
  bool (*is_api)(std::string_view symbol) = nullptr;
  // The version to assume where no library tells.
  std::string (*assume_version)(const Needs&) = nullptr;
  // What upstream's Android release of a version has, and the minSdk that it asks for.
  Features (*usual_features)(std::string_view version) = nullptr;
  int (*usual_min_sdk)(std::string_view version) = nullptr;
  // Adds the runtime's own files, fields and defines, and names its libraries if there is no original.
  void (*write)(Draft&) = nullptr;

  // What a built library must export when there is no original to compare it with.
  std::vector<std::string> (*entry_points)(std::string_view library) = nullptr;
  // Text that marks a mangled name as the runtime's own: a built library may import no such symbol.
  std::vector<std::string> symbol_marks;

  // False: the runtime's templates/steps.bash.in is rendered and does the whole build; see
  // templates/driver.bash.in.
  bool uses_cmake_driver = false;
  // The README's steps ("tools", "source", "try", "ship") that come from the runtime's
  // templates/<step>.md.in.
  std::set<std::string> own_steps;
  // The only levers that its build has; empty for all.
  std::set<std::string> levers;
  // Whether "1.0.0-M2.1" stays as it is, rather than becoming "1.0.0".
  bool keeps_version_suffix = false;
  // False if the build's result holds no list of kernels to set against the models.
  bool checks_ops = true;
  // In place of find_needs(), for a runtime that serves another's models.
  Needs (*find_needs)(const Inventory&) = nullptr;
  // Whether to write its recipe though the inputs hold no library of it.
  bool (*is_called_for)(const Inventory&) = nullptr;
  // What upstream's benchmark tool is told of a model; null if there is no such tool. See benchmark.h.
  std::vector<std::string> (*benchmark_arguments)(const Model&) = nullptr;
  // The folder that the README clones into, if that is not "<name>-source".
  std::string own_checkout;
  // How many unneeded ops may be left in a sound build, where upstream's source leaves some unguarded.
  size_t most_stray_ops = 0;
  // Whether an export stays, as a stub or for another purpose, though its name has that of a dropped part.
  bool (*outlives_drop)(std::string_view lower_case_symbol) = nullptr;
  std::string android_only_export;  // which a build of the same recipe for this machine lacks
  bool reads_model_files = false;   // write() needs Model::file
  // The files that the build of a larger library can use, as templates/hand_over.md.in explains.
  std::set<std::string> hand_over_files;

  // For a runtime with a second repository: the writer that suits these inputs, or null for this one.
  const RecipeWriter* (*variant_for)(const Inventory&, const RecipeOptions&) = nullptr;
  // A variant's own title, its folder of templates, and the libraries that it builds though they count as
  // larger.
  std::string title;
  std::string templates;
  bool (*builds_all_of)(const Library&) = nullptr;
};

inline constexpr std::array<std::string_view, 4> android_abis{"arm64-v8a", "armeabi-v7a", "x86_64", "x86"};

inline const std::string& title_of(const Draft& draft) {
  return draft.writer.title.empty() ? draft.runtime.title : draft.writer.title;
}

// The folder that a recipe's README clones the source into.
inline std::string checkout_of(const Runtime& runtime) {
  return runtime.recipe->own_checkout.empty() ? runtime.name + "-source" : runtime.recipe->own_checkout;
}

// Compares the leading numbers: "2.9.0" is older than "2.14.0-rc1".
bool is_older(std::string_view version, std::string_view than);

// Settles the originals, their ABIs, features and exports, the version and the minSdk.
void choose_targets(Draft& draft, const Advice& advice);

}  // namespace tare
