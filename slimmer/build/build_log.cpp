#include "slimmer/build/build_log.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr size_t most_error_lines = 20;
constexpr size_t most_last_lines = 3;
constexpr size_t longest_line = 300;

bool reports_an_error(std::string_view line) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"error:", "ERROR", "CMake Error", "Error:", "undefined "},
      [&](std::string_view mark) { return line.find(mark) != std::string_view::npos; });
}

}  // namespace

BuildLog::BuildLog(std::filesystem::path path, const BuildListener& listener)
    : path_(std::move(path)), listener_(listener), file_(path_) {
  check_file();
}

void BuildLog::add(std::string_view runtime, std::string_view line) {
  file_ << line << '\n' << std::flush;
  check_file();
  unsigned done = 0;
  unsigned total = 0;
  // NOLINTNEXTLINE(cert-err34-c): a wrong number costs only the progress display
  if (std::sscanf(std::string(line).c_str(), "[%u/%u]", &done, &total) == 2) {
    listener_.progress(done, total);
  } else if (line.starts_with("== ")) {
    errors_.clear();
    last_lines_.clear();
    listener_.message(fmt::format("{} {}", runtime, line.substr(3)));
  } else if (line.starts_with("warning: ")) {
    listener_.message(line);
  } else if (line.starts_with("FAILED: ")) {
    failed_command_follows_ = true;
  } else if (std::exchange(failed_command_follows_, false)) {
    if (errors_.empty()) errors_.emplace_back("a step failed:");
  } else if (line.starts_with("+ ")) {  // the script's next command
    last_lines_.clear();
  } else if (!line.empty()) {
    remember(line);
  }
}

void BuildLog::check_file() const {
  if (!file_) throw Error("{}: {}", path_.string(), std::generic_category().message(errno));
}

void BuildLog::remember(std::string_view line) {
  if (errors_.size() < most_error_lines && (!errors_.empty() || reports_an_error(line)))
    errors_.emplace_back(line.substr(0, longest_line));
  if (last_lines_.size() == most_last_lines) last_lines_.erase(last_lines_.begin());
  last_lines_.emplace_back(line.substr(0, longest_line));
}

}  // namespace tare
