// What an audit says about pruning: that it is on offer, or that it was done.
#pragma once

#include <string>

#include "advisor/rules/advice.h"
#include "reports/format/document.h"

namespace tare {

// The command that prunes the input which holds this library, for the same models.
std::string prune_command(const Inventory& inventory, const Library& library);

// Pruning the libraries that one device gets from one input.
struct PruneRoute {
  Saving saving{0, 0};
  std::string command;
};

// `libraries` are indices into the inventory's. Nothing if none of them can be pruned.
std::optional<PruneRoute> prune_route(const Inventory& inventory, const Advice& advice,
                                      const std::vector<size_t>& libraries);

// The large parts that `tare prune --drop` takes out of them, each with its price and whether the app asks
// for it.
Document parts_document(const Inventory& inventory, const Advice& advice,
                        const std::vector<size_t>& libraries);

// Nothing unless the library was pruned.
std::optional<Line> pruned_line(const Library& library);

}  // namespace tare
