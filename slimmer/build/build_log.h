#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "slimmer/build/build.h"

namespace tare {

// Keeps all that the build scripts print in a file, and picks out of it what the user should see: the steps,
// their progress, and why one failed. Throws Error if the file cannot be written.
class BuildLog {
 public:
  BuildLog(std::filesystem::path path, const BuildListener& listener);

  void add(std::string_view runtime, std::string_view line);

  // The latest step's lines from its first error on; or its last lines, if none looks like an error.
  const std::vector<std::string>& cause() const { return errors_.empty() ? last_lines_ : errors_; }

 private:
  void check_file() const;
  void remember(std::string_view line);

  std::filesystem::path path_;
  const BuildListener& listener_;
  std::ofstream file_;
  std::vector<std::string> errors_;
  std::vector<std::string> last_lines_;
  bool failed_command_follows_ = false;  // it runs to pages, so it stays in the file
};

}  // namespace tare
