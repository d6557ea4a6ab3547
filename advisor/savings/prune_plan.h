// What `tare prune` takes out of one library, and the cuts that do it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "advisor/needs/coverage.h"
#include "advisor/needs/needs.h"

namespace tare {

struct PrunePlan {
  std::vector<bool> is_removed;    // per registration
  std::set<OpId> stuck_ops;        // unused, but with a kernel that cannot be unregistered
  std::set<OpId> needed_ops;       // which may yet lose kernels
  std::set<OpId> removed_schemas;  // the ops that a model can no longer even name
  std::map<OpId, std::set<std::string>> removed_types;  // whose cases are taken out of a kernel that stays
  Features dropped_parts;
  Features stuck_parts;  // that were to be dropped, and that tare cannot take out of this library
  std::vector<Cut> cuts;

  bool changes_anything() const {
    return std::ranges::count(is_removed, true) != 0 || !dropped_parts.empty();
  }
};

// Whether `--drop NAME` finds that part in this build.
bool can_drop_part(const Library& library, const std::string& name);

// The library has no prune_obstacle(). `drop` may name parts that it does not have.
PrunePlan plan_pruning(const Inventory& inventory, const Library& library, const Needs& needs,
                       const Coverage& coverage, const Features& drop = {});

}  // namespace tare
