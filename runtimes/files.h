#pragma once

#include <string_view>
#include <vector>

#include "analyzer/support/upstream_table.h"

namespace tare {

// A file in a runtime's data/ or templates/, by its path from this folder. They are compiled in.
std::string_view runtime_file(std::string_view path);

inline std::vector<std::vector<std::string_view>> runtime_table(std::string_view path) {
  return table_rows(runtime_file(path));
}

}  // namespace tare
