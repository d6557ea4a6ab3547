#pragma once

#include <fmt/core.h>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

// The path of a file in an archive.
inline std::string member_path(std::string_view archive, std::string_view name) {
  return fmt::format("{}!/{}", archive, name);
}

// Where a model or a library lies.
struct Location {
  std::string file;                   // as its Entry's path
  std::optional<uint64_t> offset;     // in that file; none if it is the whole of it
  std::vector<std::string> archives;  // around that file, innermost first. A package that is an INPUT is none

  std::string path() const { return offset ? fmt::format("{}@{:#x}", file, *offset) : file; }
  const std::string& outermost_file() const { return archives.empty() ? file : archives.back(); }
  bool is_embedded_in(std::string_view other) const { return offset && file == other; }
};

}  // namespace tare
