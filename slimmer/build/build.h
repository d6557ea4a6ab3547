#pragma once

#include <functional>
#include <string>
#include <vector>

#include "slimmer/build/check_library.h"

namespace tare {

struct BuildRequest {
  std::string recipe_directory;
  std::vector<std::string> sources;  // one checkout for each runtime to build
  std::string output;
  std::string build_directory;  // empty: under the user's cache
  std::vector<std::string> abis;
  // At most one of these three. With none, the recipe's own platform decides.
  std::string ndk;
  std::string toolchain;
  bool host = false;
  std::string sysroot;
  std::string launcher;
  unsigned jobs = 0;
  bool any_version = false;
  bool dry_run = false;
  std::vector<std::string> cmake_arguments;
};

struct BuildListener {
  std::function<void(std::string_view)> message;  // a step begins, or a warning
  std::function<void(unsigned done, unsigned total)> progress;
};

struct BuildResult {
  std::vector<std::string> commands;  // of a dry run
  std::vector<BuiltLibrary> libraries;
  std::vector<ReplacementModel> models;
  std::vector<std::string> errors;  // why the build was refused, or the compiler's own words
  std::string log;                  // its path
  double wall_seconds = 0;
  double cpu_seconds = 0;

  bool succeeded() const;
};

// Throws Error, naming the file, if the folder holds no readable recipe.
Recipe read_recipe(const std::string& directory);

// Runs each runtime's build.sh, which holds all the flags and all the checks of tools and checkout, and then
// checks the libraries. The output appears only if all is well; the build tree stays in any case.
BuildResult build(Recipe recipe, const BuildRequest& request, const BuildListener& listener,
                  Workers& workers);

}  // namespace tare
