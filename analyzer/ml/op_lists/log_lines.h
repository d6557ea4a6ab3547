#pragma once

#include <string>
#include <string_view>

namespace tare {

// A line that was copied from a log, without its colours and what logcat or a CI job put before it. Nothing
// is left of logcat's own banners. Any other line is returned as it is.
std::string without_log_prefix(std::string_view line);

}  // namespace tare
