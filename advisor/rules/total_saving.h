// Two fixes can take out the same bytes: stripping a library that should not ship at all, or hiding the
// exports of kernels that a rebuild drops. A total counts such bytes once, and where the overlap is not
// known, it takes the larger saving. So it is a lower bound.
#pragma once

#include <vector>

#include "advisor/rules/advice.h"

namespace tare {

// An unknown download counts as none.
Saving& operator+=(Saving& sum, const Saving& more);

// What one finding's fix saves; nothing if it claims no bytes.
std::optional<Saving> saving_of(const Finding& finding);

// In the whole of the inputs, or in some entries, sorted.
Saving total_of(const std::vector<Claim>& claims, const std::vector<size_t>* entries = nullptr);

// What all the fixes that are not conditional save.
Saving total_saving(const std::vector<Finding>& findings, const std::vector<size_t>* entries = nullptr);

}  // namespace tare
