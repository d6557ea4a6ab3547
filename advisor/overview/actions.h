// What a user can do to make the app smaller, before any is chosen or ranked.
#pragma once

#include <vector>

#include "advisor/overview/overview.h"

namespace tare {

struct Candidate {
  Action action;              // with no sizes yet
  std::vector<Claim> claims;  // never empty
  bool is_route = false;
};

// What a route takes out of each library that it is open to.
std::vector<Claim> claims_of(const std::vector<std::optional<Route>>& routes, const Inventory& inventory);

// Pruning, a rebuild, and one for each rule whose fix saves bytes. `entries` are sorted, and are those that
// the reader cares about most.
std::vector<Candidate> list_candidates(const Inventory& inventory, const Advice& advice, const Routes& routes,
                                       const std::vector<size_t>& entries);

// Whether the finding's bytes are those that a route takes out.
inline bool is_left_to_routes(const Finding& finding) {
  return finding.rule == "unused-ops" || finding.rule == "unused-dtypes";
}

}  // namespace tare
