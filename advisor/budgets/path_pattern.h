#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tare {

// The plain patterns that "lib/x86,*.{so,a}" stands for. Throws Error with the cause if it is written in
// another syntax, and so would match nothing.
std::vector<std::string> alternatives_of(std::string_view pattern);

// A pattern names a path, or a folder or archive that holds it. `*` and `?` stay within one name, and `**`
// spans folders. It may start at any folder, unless it starts with "/". An empty one matches every path.
// Letter case does not count, or a limit of 0 in another case would pass unnoticed.
class PathPattern {
 public:
  // Throws as alternatives_of() does.
  explicit PathPattern(std::string_view pattern);

  bool matches(std::string_view path) const;

 private:
  std::vector<std::string> alternatives_;
};

// In lower case, without the marks of archives.
std::vector<std::string> names_in_path(std::string_view path);

}  // namespace tare
