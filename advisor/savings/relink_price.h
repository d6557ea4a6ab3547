#pragma once

#include <span>

#include "advisor/savings/library_advice.h"
#include "analyzer/program/cut.h"

namespace tare {

// About what relinking with these cuts saves, in a fraction of the time that it takes. `min_sdk` is that of
// the oldest Android that must load the result, or 0. Nothing if no byte would go.
std::optional<Saving> price_relinking(const Library& library, std::span<const Cut> cuts, int min_sdk,
                                      Workers& workers);

}  // namespace tare
