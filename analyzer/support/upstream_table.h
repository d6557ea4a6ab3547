#pragma once

#include <string_view>
#include <vector>

namespace tare {

// The text of a file under analyzer/data/, which is compiled into the program.
std::string_view upstream_table(std::string_view path);

// Tab-separated rows, without blank lines and `#` comments.
std::vector<std::vector<std::string_view>> table_rows(std::string_view text);

// Those of such a file.
std::vector<std::vector<std::string_view>> upstream_rows(std::string_view path);

}  // namespace tare
