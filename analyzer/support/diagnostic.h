#pragma once

#include <string>

namespace tare {

// Something that could not be read, and what that costs the report.
struct Diagnostic {
  std::string path;
  std::string message;
  bool is_unread = false;  // nothing is known of the file but its name and size
};

}  // namespace tare
