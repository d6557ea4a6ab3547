// A narrow front for CLI11, whose header takes ten seconds to compile in each file that includes it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace tare {

enum class ExitCode { done = 0, check_failed = 1, bad_input = 2 };

// One subcommand. `name` is "--flag", "-f,--flag", or upper case for a positional. Targets must outlive
// parsing: keep them in a shared_ptr that the action holds.
class Command {
 public:
  Command(CLI::App& app, ExitCode& exit_code) : app_(&app), exit_code_(&exit_code) {}

  void flag(const std::string& name, bool& target, const std::string& help);
  void option(const std::string& name, std::string& target, const std::string& help);
  void option(const std::string& name, unsigned& target, const std::string& help);
  void option(const std::string& name, std::optional<int>& target, const std::string& help);
  void flag_with_optional_value(const std::string& name, std::optional<std::string>& target,
                                const std::string& help);
  void size_option(const std::string& name, std::optional<uint64_t>& target, const std::string& help);
  void jobs_option(unsigned& target, const std::string& help);  // -j
  // A flag takes one value each time it is repeated; a positional takes the rest.
  void option(const std::string& name, std::vector<std::string>& target, const std::string& help);

  // These refine an option that was already added, named by its long form.
  void require(const std::string& name);
  void restrict_to(const std::string& name, const std::vector<std::string>& choices);
  void restrict_to_range(const std::string& name, int lowest, int highest);
  void split_on_commas(const std::string& name);

  void action(std::function<ExitCode()> run);

 private:
  CLI::App* app_;
  ExitCode* exit_code_;
};

// A file of examples/, which is compiled in. Each command has one of its name, for the end of its help.
std::string_view command_examples(std::string_view path);

// What followed the program's name, for a message that suggests the same command with more.
const std::vector<std::string>& typed_arguments();

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  Command command(const std::string& name, const std::string& summary);

  // Parses and runs the chosen action. Bad usage, and any exception, is one line on stderr and bad_input.
  ExitCode run(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> app_;
  ExitCode exit_code_ = ExitCode::done;
};

}  // namespace tare
