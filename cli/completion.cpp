#include "cli/commands.h"
#include "cli/print.h"

namespace tare {

// A file of cli/completions/.
std::string_view completion_script(std::string_view name);

void add_completion_command(CommandLine& command_line) {
  auto shell = std::make_shared<std::string>();
  Command command =
      command_line.command("completion", "Print the script that completes tare's commands in a shell");
  command.option("SHELL", *shell, "The shell");
  command.require("SHELL");
  command.restrict_to("SHELL", {"bash", "zsh", "fish"});
  command.action([shell] {
    print(completion_script("tare." + *shell));
    return ExitCode::done;
  });
}

}  // namespace tare
