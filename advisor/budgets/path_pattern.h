#pragma once

#include <string_view>

namespace tare {

// Whether the pattern names the path, or a folder or archive that holds it. `*` and `?` stay within one
// name, and `**` spans folders. A pattern may start at any folder, unless it starts with "/".
// Letter case does not count, or a limit of 0 in another case would pass unnoticed.
bool matches_path(std::string_view pattern, std::string_view path);

}  // namespace tare
