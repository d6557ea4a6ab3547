// What an audit says about pruning: that it is on offer, or that it was done.
#pragma once

#include <string>

#include "advisor/rules/advice.h"
#include "reports/format/document.h"

namespace tare {

// The command that prunes the input which holds this library, for the same models.
std::string prune_command(const Inventory& inventory, const Library& library);

// The offer for the libraries that one device gets from one input; nothing if there is none.
std::optional<Line> prune_offer_line(const Inventory& inventory, const Advice& advice, const std::string& abi,
                                     size_t input);

// Nothing unless the library was pruned.
std::optional<Line> pruned_line(const Library& library);

}  // namespace tare
