// How one runtime's libraries are run. The other half is the runner.c in its folder.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advisor/recipe/recipe.h"
#include "slimmer/verify/launch.h"

namespace tare {

struct OptimizationLevel {
  std::string_view name;  // as --optimization takes it
  int value;              // as Job::level
};

// A full library that this machine can run, to convert or optimise the models of a recipe with.
struct HostRequest {
  std::string library;
  std::vector<std::string> sysroots;
  std::string model_format = "auto";  // or the name of the format to ship
};

struct Runner {
  std::string entry_point;        // the export that shows the API by which it is driven
  std::string other_entry_point;  // of a second API that its runner can use
  std::string_view api_title = "C API";
  // For every child process, since any library may hold this runtime.
  std::vector<std::pair<std::string, std::string>> environment;
  std::string_view greeting;  // in a line that it prints whether or not anything is wrong
  // Of its optimiser: the default first, and last the one that changes nothing.
  std::vector<OptimizationLevel> levels;
  std::string signature_export;  // without which only a model's main graph can run; empty if it has no others
  bool (*has_xnnpack)(const Library& library) = nullptr;
  void (*add_settings)(const Model& model, Job& job) = nullptr;

  // No C API lists its kernels, but each says whether it can load a model. This is the smallest model of the
  // kernel's op, or empty. The library may refuse it for another reason, such as a missing attribute, so an
  // answer means something only beside the original's. Without this, the library is only loaded.
  std::string (*probe_model)(const Library& library, const Registration& kernel) = nullptr;
  bool may_expand_ops = false;  // it may put other ops in the place of one that has no kernel

  // What its templates/JniDriver.java takes: a class file of each artifact, and that artifact's name.
  // Empty if no JVM drives it.
  std::vector<std::pair<std::string_view, std::string_view>> java_classes;
  bool runs_only_from_java = false;  // it has no runner.c, and its driver loads the library for Linux itself

  // For --host-library. The first throws Error unless it is a library of this runtime.
  void (*check_host)(const HostRequest& host, Workers& workers) = nullptr;
  Recipe (*remake_recipe)(const Recipe& recipe, const Inventory& inventory, const RecipeOptions& options,
                          const HostRequest& host, Workers& workers) = nullptr;
};

// The runtimes that have one.
std::vector<const Runtime*> runnable_runtimes();

// "A, B or C": the titles of those, and of the runtimes that can be pruned.
std::string runnable_titles();
std::string prunable_titles();

}  // namespace tare
