#include "cli/doubt.h"

#include <fmt/core.h>

#include <algorithm>

#include <utility>
#include "analyzer/support/text.h"
#include "cli/command_line.h"
#include "cli/print.h"

namespace tare {

void explain_doubt(const std::vector<Sign>& signs) {
  if (signs.empty()) return;
  constexpr size_t most_listed = 20;
  complain("the app may run models that tare has not seen, and they would lose their ops:");
  for (size_t i = 0; i < std::min(signs.size(), most_listed); ++i)
    complain(fmt::format("  {}: {}", signs[i].path, signs[i].evidence));
  if (signs.size() > most_listed) complain(fmt::format("  and {} more", signs.size() - most_listed));

  // After "--" nothing is a flag.
  std::string command = "tare";
  std::string flags = flags_that_settle(signs);
  for (const std::string& argument : typed_arguments())
    command += (argument == "--" ? std::exchange(flags, "") : "") + " " + shell_word(argument);
  complain(
      "pass a readable copy of each such model with --model (none, if there is none), then --all-models:");
  complain("  " + command + flags);
}

}  // namespace tare
