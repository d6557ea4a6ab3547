#pragma once

#include <string_view>

#include "advisor/diff/snapshot.h"

namespace tare {

// Reads the JSON of `tare audit` or `tare size`. Keys that it does not know are passed over, so a later
// tare's report of the same schema version is read too. Throws Error with the cause.
Snapshot read_report(std::string_view text);

}  // namespace tare
