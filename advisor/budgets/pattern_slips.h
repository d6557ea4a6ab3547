// A limit of 0 is meant to match nothing, so a slip in its pattern looks like success. These find the slips.
#pragma once

#include <optional>
#include <string>

#include "advisor/diff/snapshot.h"

namespace tare {

// Throws Error if one of the pattern's alternatives matches no file, and plainly was written wrongly.
void refuse_pattern_slips(const std::string& pattern, const Snapshot& release);

// The pattern with `**` before its last name, if it matches a file only in that form.
std::optional<std::string> deeper_pattern(const std::string& pattern, const Snapshot& release);

}  // namespace tare
