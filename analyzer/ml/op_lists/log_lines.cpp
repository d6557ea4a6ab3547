#include "analyzer/ml/op_lists/log_lines.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <vector>

#include "analyzer/support/text.h"

namespace tare {
namespace {

// They are removed in this order, so that each may follow those above it.
constexpr const char* prefixes[] = {
    "^[0-9-]{10}T[0-9:.]+Z( +|$)",  // GitHub Actions
    "^-{9,} (beginning of|switch to|PROCESS) .*",
    // adb's default: "12-25 14:00:00.123  1234  1234 I tag     : "
    "^[0-9-]{5,10} [0-9:.]{8,} +([^ ]+ +)?[0-9]+ +[0-9]+ [VDIWEFA] [^:]*:",
    // Android Studio: "2024-12-25 14:00:00.123  1234-1234  tag  com.app  I  "
    "^[0-9-]{5,10} [0-9:.]{8,} +[0-9]+-[0-9]+ +[^ ]+ +[^ ]+ +[VDIWEFA]( +|$)",
    // Older ones, and adb's time, brief and tag: "I/tag( 1234): ", perhaps after a time and a process
    "^([0-9-]{5,10} [0-9:.]{8,} +([0-9]+-[0-9]+/[^ ]* +)?)?[VDIWEFA]/[^:]*:",
};

std::string without_colours(std::string_view line) {
  std::string text;
  for (size_t at = line.find("\033["); at != std::string_view::npos; at = line.find("\033[")) {
    text += line.substr(0, at);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789;", at + 2), line.size() - 1) + 1);
  }
  return text.append(line);
}

}  // namespace

std::string without_log_prefix(std::string_view line) {
  static const std::vector<llvm::Regex> patterns(std::begin(prefixes), std::end(prefixes));
  std::string text(trim(without_colours(line)));
  for (const llvm::Regex& pattern : patterns) text = pattern.sub("", text);
  return text;
}

}  // namespace tare
