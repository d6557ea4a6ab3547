#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "advisor/size/breakdown.h"

namespace tare {

enum class Change { added, removed, changed };

struct DiffRow {
  std::string name;
  std::string old_name;  // empty unless it was renamed
  Change change = Change::changed;
  uint64_t old_bytes = 0;
  uint64_t new_bytes = 0;
  int64_t vm_growth = 0;
  std::vector<DiffRow> children;  // those that differ, the largest change first; their growth sums to this

  int64_t growth() const { return static_cast<int64_t>(new_bytes - old_bytes); }
};

// Each old file's path in the new release; empty if it is gone.
using NewPaths = std::map<std::string, std::string, std::less<>>;

// Both trees must have these dimensions.
DiffRow diff_rows(const SizeRow& before, const SizeRow& after, std::span<const std::string> dimensions,
                  const NewPaths& new_paths = {});

// Sums all but the `most` largest changes of each level into one row. 0 keeps all.
void fold_small_rows(DiffRow& row, unsigned most);

}  // namespace tare
