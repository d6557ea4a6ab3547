// The two ways to a smaller runtime, pruning and rebuilding, for the libraries that each is open to. A route
// is open only if its command will be accepted.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "advisor/recipe/recipe.h"

namespace tare {

struct Route {
  Forecast after;  // of one library
  std::string command;
  bool needs_models = false;  // the app may have others, which the command can only stand in for
  std::string caution;        // a sentence on what to check or do first; empty if there is none
  bool verifies = true;       // otherwise the command has --no-verify

  // Only the user may waive a safeguard, so no other command is put where it would be pasted.
  bool is_ready() const { return !needs_models && verifies; }
};

// Each is parallel to Inventory::libraries.
struct Routes {
  std::vector<std::optional<Route>> pruned;
  std::vector<std::optional<Route>> rebuilt;
};

struct RouteRequest {
  std::string recipe_inputs;  // the audit's inputs, models and ABIs, as words of a command
  std::string options;        // the others that its figures rest on
  RecipeOptions recipe;
  std::function<bool(const Library&)> can_be_run;
};

Routes find_routes(const Inventory& inventory, const Advice& advice, const RouteRequest& request);

// Gives its command to each finding that a route mends.
void add_commands(std::vector<Finding>& findings, const Inventory& inventory, const Advice& advice,
                  const Routes& routes, const RouteRequest& request);

}  // namespace tare
