#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "advisor/needs/signs.h"
#include "analyzer/inventory.h"

namespace tare {

enum class OpStatus { used, unused, unknown };

inline std::string_view name_of(OpStatus status) {
  return status == OpStatus::used ? "used" : status == OpStatus::unused ? "unused" : "unknown";
}

// One op that a library provides.
struct OpCoverage {
  OpId op;
  OpStatus status = OpStatus::unknown;
  std::vector<std::string> needed_by;       // paths of models
  std::optional<std::string> kept_because;  // why it stays though no model names it
  std::vector<size_t> registrations;        // indices into Instance::registrations

  // Its status, for people: one that no model names is only kept, to be safe.
  std::string_view use() const {
    return status == OpStatus::used && needed_by.empty() ? "kept" : name_of(status);
  }
};

// What the library lacks.
enum class Gap {
  op,
  version,
  type,
  custom_op,     // which the app may register itself
  optimizer_op,  // which no node names, but the runtime's optimiser makes
  other_cpu,     // which it registers only on another CPU
  guest_op,      // which a runtime that runs inside this one may supply
};

// One op that a model needs and a library does not provide.
struct MissingOp {
  OpId op;
  std::vector<std::string> needed_by;
  std::string reason;   // "not in the library", "needs version 9; the library has 1 to 6"
  bool certain = true;  // false if the app may supply it itself, or the library was not fully read
  Gap gap = Gap::op;
};

// A library's kernels set against the models.
struct Coverage {
  bool known = false;              // as Needs::known; if false, no op is unused and every kernel is kept
  std::vector<Sign> signs;         // with any, an op is unused only if the app has no other model
  std::vector<OpCoverage> ops;     // sorted, one per op
  std::vector<MissingOp> missing;  // the certain ones first
  // Per registration: whether the recipe's op whitelist keeps it, and whether its type limits do too.
  std::vector<bool> kept_by_ops;
  std::vector<bool> kept_by_types;
};

// `library` is one of the inventory's, and has a runtime.
Coverage cover(const Inventory& inventory, const Library& library);

}  // namespace tare
