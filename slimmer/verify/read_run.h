#pragma once

#include "slimmer/verify/launch.h"

namespace tare {

// From how the runner ended, and the records that it wrote. Throws Error if it could not write them.
Run read_run(const ProcessResult& result, const std::filesystem::path& records);

}  // namespace tare
