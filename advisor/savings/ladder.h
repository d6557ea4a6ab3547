#pragma once

#include <span>
#include <vector>

#include "advisor/needs/needs.h"
#include "advisor/savings/library_advice.h"

namespace tare {

// Appends the forecasts that follow those of the kernels: "dtypes", "components", "minimal", "os" and "lto",
// as far as each is open to this library and these models. `ladder` starts with "ops", or is empty and stays
// so. `kernel_bytes` is the part of that first forecast that the kept kernels take.
void extend_ladder(std::vector<Forecast>& ladder, const Library& library, const Needs& needs,
                   uint64_t kernel_bytes, std::vector<OptionalPart> parts);

// The "components" forecast that follows `forecast` when these parts are left out.
Forecast without_parts(const Forecast& forecast, std::span<const OptionalPart> parts);

// The library once its unused code is gone, with the same compiler flags: the forecast "ops" or, where the
// types are a list of the whole build, "dtypes". Null if no saving can be claimed.
const Forecast* without_unused_code(const Library& library, const LibraryAdvice& advice);

// The size that the ladder gives when only these levers are pulled, and these parts dropped, which leaves
// these features; nothing without the op whitelist.
std::optional<Forecast> expected_size(const std::vector<Forecast>& ladder, std::set<std::string> levers,
                                      const Features& features, std::span<const OptionalPart> dropped = {});

Saving saving_at(const Library& library, const Forecast& forecast);

}  // namespace tare
