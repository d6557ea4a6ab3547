#pragma once

#include <span>
#include <vector>

#include "advisor/advice.h"
#include "advisor/needs.h"

namespace tare {

// Appends the rungs that follow those of the kernels: "dtypes", "components", "minimal", "os" and "lto", as
// far as each is open to this library and these models. `ladder` starts with "ops", or is empty and stays so.
// `kernel_bytes` is the part of that first rung that the kept kernels take.
void extend_ladder(std::vector<Rung>& ladder, const Library& library, const Needs& needs,
                   uint64_t kernel_bytes, std::vector<OptionalPart> parts);

// The "components" rung that follows `rung` when these parts are left out.
Rung without_parts(const Rung& rung, std::span<const OptionalPart> parts);

// The library once its unused code is gone, with the same compiler flags: the rung "ops" or, where the types
// are a list of the whole build as ND4J's are, "dtypes". Null if no saving can be claimed.
const Rung* without_unused_code(const Library& library, const LibraryAdvice& advice);

Saving saving_at(const Library& library, const Rung& rung);

// Roughly how many bytes a minimal ONNX Runtime is smaller than one that loads .onnx, for the same ops.
uint64_t minimal_build_saving();

}  // namespace tare
