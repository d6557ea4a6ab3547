#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advisor/needs/coverage.h"
#include "analyzer/inventory.h"
#include "analyzer/support/workers.h"

namespace tare {

// measured: a real build. predicted: reachability. rough: a ratio from other builds.
enum class Basis { measured, predicted, rough };

// A library's size once this lever, and those before it, are pulled.
struct Forecast {
  std::string lever;
  uint64_t bytes_after = 0;
  std::optional<uint64_t> download_bytes_after;
  Basis basis = Basis::predicted;
};

struct OpCost {
  uint64_t exclusive_bytes = 0;  // what dropping this op alone saves
  uint64_t shared_bytes = 0;     // what it reaches that other ops reach too, but the core does not
};

struct Saving {
  uint64_t bytes = 0;
  std::optional<uint64_t> download_bytes;
};

// An accelerator or the like, which --drop leaves out. Its saving is that of a rebuild.
struct OptionalPart {
  std::string name;  // as --drop spells it
  std::string component;
  Saving saving;
  bool runs_by_default = false;  // models use it without the app's asking, and may be slower without it
  bool can_be_pruned = false;
  bool is_linked = false;             // another library imports from it, and would not load after a rebuild
  std::vector<std::string> requests;  // the signs that the app asks for it
};

struct LibraryAdvice {
  Coverage coverage;
  std::vector<OpCost> op_costs;              // parallel to coverage.ops; empty if its code was not read
  std::vector<Forecast> ladder;              // starts with "ops"; empty if no saving can be claimed
  std::vector<OptionalPart> optional_parts;  // for `tare recipe --drop`
  std::vector<OptionalPart> prunable_parts;  // for `tare prune --drop`, which keeps every export
  std::optional<Saving> pruning;  // what `tare prune` would save; nothing if it would refuse, or remove no op
  // Exported kernels that something unseen may import, and that therefore count as staying.
  size_t exported_kernels_kept = 0;
};

// What the op whitelist alone saves, with the same compiler flags; nothing if no saving can be claimed.
std::optional<Saving> saving_of(const Library& library, const LibraryAdvice& advice);

// Sets a library against the models, and prices what they leave unused. `min_sdk` is --min-sdk.
LibraryAdvice advise_library(const Inventory& inventory, const Library& library, Workers& workers,
                             std::optional<int> min_sdk = {});

}  // namespace tare
