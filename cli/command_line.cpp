#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <sstream>

#include "analyzer/support/amount.h"
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"
#include "cli/interrupts.h"
#include "cli/print.h"
#include "cli/terminal.h"

namespace tare {
namespace {

std::vector<std::string> arguments_of_run;

using Words = std::vector<std::string>;

constexpr const char* overview = R"(Examples:
  tare audit app-release.apk                 what it holds, what will break, what can go
  tare diff app-1.0.apk app-1.1.apk          what grew
  tare size libfoo.so -d sections,symbols    where a library's bytes are
  tare recipe app-release.apk -o recipe      how to rebuild its ML runtime slim
  tare audit --help                          one command's options

Exit codes: 0 done, 1 a check failed, 2 bad usage or an unreadable input.)";

Words command_names(const CLI::App& app) {
  Words names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

Words flag_names(const CLI::App& app) {
  Words names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

// CLI11 keeps them only in the type's name: "TEXT:{text,json}".
Words choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const size_t first = type.find('{') + 1;
  if (first == 0) return {};
  const auto choices = split(std::string_view(type).substr(first, type.find('}') - first), ',');
  return {choices.begin(), choices.end()};
}

// CLI11's own help spells out C++ types and validators: "--rows INT:INT in [0 - 1000000000]".
class PlainHelp : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_positional() || option->get_items_expected_max() == 0) return "";
    const bool is_number =
        option->get_type_name().starts_with("INT") || option->get_type_name().starts_with("UINT");
    return std::string(is_number ? " N" : " VALUE") + (option->get_required() ? " (required)" : "");
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    std::string text = option->get_description();
    const Words choices = choices_of(*option);
    if (!choices.empty()) text += "\nOne of: " + join(choices, ", ");
    if (!option->get_default_str().empty()) text += " (default: " + option->get_default_str() + ")";
    return text;
  }
};

// What could stand in place of the last word, whatever it starts with. Nothing where a file's name is due.
Words candidates_after(CLI::App& app, const Words& words) {
  const bool is_flag = words.back().starts_with('-');
  if (words.size() == 1) return is_flag ? flag_names(app) : command_names(app);
  if (words.size() == 2 && words[0] == "help") return command_names(app);
  if (std::ranges::count(command_names(app), words[0]) == 0) return {};
  const CLI::App& command = *app.get_subcommand(words[0]);
  if (is_flag) return flag_names(command);
  const std::string& previous = words[words.size() - 2];
  const CLI::Option* option = previous.starts_with('-') ? command.get_option_no_throw(previous) : nullptr;
  if (option != nullptr && option->get_items_expected_max() != 0) return choices_of(*option);
  const auto positionals =
      command.get_options([](const CLI::Option* each) { return each->get_positional(); });
  return positionals.empty() ? Words() : choices_of(*positionals.front());
}

// Answers the scripts in completions/.
std::string completions_of(CLI::App& app, Words words) {
  std::erase(words, "=");  // bash makes three words of --format=json
  if (words.empty()) words.emplace_back();
  const std::string word = words.back();
  const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
  if (equals != std::string::npos) {  // the other shells leave it whole
    words.back() = word.substr(0, equals);
    words.emplace_back();
  }
  const std::string listed = word.substr(0, word.find_last_of(",=") + 1);
  std::string lines;
  for (const std::string& candidate : candidates_after(app, words)) {
    if ((listed + candidate).starts_with(word)) lines.append(listed).append(candidate) += '\n';
  }
  return lines;
}

std::string suggestion_for(const std::string& word, const Words& candidates) {
  const std::string close = closest_spelling(word, candidates);
  return close.empty() ? " (see --help)" : "; did you mean " + close + "?";
}

void parse_and_run(CLI::App& app, Words words) {
  if (words[0] == "__complete") return print(completions_of(app, {words.begin() + 1, words.end()}));
  if (words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string first = words[0];
  if (!first.starts_with('-') && std::ranges::count(command_names(app), first) == 0)
    throw Error("there is no command {}{}", shell_word(first), suggestion_for(first, command_names(app)));
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& help_or_version) {
    std::ostringstream text;
    app.exit(help_or_version, text);
    print(text.str());
  } catch (const CLI::ExtrasError& error) {
    const Words extras = app.remaining(true);
    if (extras.empty() || !extras[0].starts_with("--") || first.starts_with('-'))
      throw Error("{} (see --help)", error.what());
    const std::string flag = extras[0].substr(0, extras[0].find('='));
    throw Error("{} has no option {}{}", first, flag,
                suggestion_for(flag, flag_names(*app.get_subcommand(first))));
  } catch (const CLI::ParseError& error) {
    throw Error("{} (see --help)", error.what());
  }
}

// Inside tare, a path on disk is spelled like one in an archive. A regular expression names no folder.
void use_forward_slashes(std::string& word) {
  const size_t start = word.starts_with("--") ? word.find('=') + 1 : 0;
  const size_t end = word.find('\\', start);
  std::error_code absent;
  if (end != std::string::npos && end != start &&
      std::filesystem::is_directory(word.substr(start, end + 1 - start), absent))
    std::replace(word.begin() + static_cast<std::ptrdiff_t>(start), word.end(), '\\', '/');
}

std::string message_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory";
  const auto* of_system = dynamic_cast<const std::system_error*>(&error);
  if (of_system != nullptr && of_system->code() == std::errc::resource_unavailable_try_again)
    return "out of memory, or of threads";
  const auto* of_file = dynamic_cast<const std::filesystem::filesystem_error*>(&error);
  if (of_file == nullptr || of_file->path1().empty()) return error.what();
  return of_file->path1().string() + ": " + of_file->code().message();
}

}  // namespace

void Command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void Command::option(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->capture_default_str();
}

void Command::option(const std::string& name, unsigned& target, const std::string& help) {
  app_->add_option(name, target, help);
}

void Command::option(const std::string& name, std::optional<int>& target, const std::string& help) {
  app_->add_option_function<int>(name, [&target](int value) { target = value; }, help);
}

void Command::option(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  app_->add_option(name, target, help)->allow_extra_args(!name.starts_with('-'));
}

void Command::flag_with_optional_value(const std::string& name, std::optional<std::string>& target,
                                       const std::string& help) {
  app_->add_option_function<std::string>(
          name, [&target](const std::string& value) { target = value; }, help)
      ->expected(0, 1);
}

void Command::size_option(const std::string& name, std::optional<uint64_t>& target, const std::string& help) {
  const auto set = [&target](const std::string& text) { target = parse_size(text); };
  app_->add_option_function<std::string>(name, set, help)->type_name("SIZE");
}

void Command::jobs_option(unsigned& target, const std::string& help) {
  option("-j,--jobs", target, help + "; the default is one per core");
  restrict_to_range("--jobs", 0, 1024);
}

void Command::require(const std::string& name) {
  app_->get_option(name)->required();
}

void Command::restrict_to(const std::string& name, const std::vector<std::string>& choices) {
  app_->get_option(name)->check(CLI::IsMember(choices));
}

void Command::restrict_to_range(const std::string& name, int lowest, int highest) {
  app_->get_option(name)->check(CLI::Range(lowest, highest));
}

void Command::split_on_commas(const std::string& name) {
  app_->get_option(name)->delimiter(',');
}

void Command::action(std::function<ExitCode()> run) {
  app_->callback([run = std::move(run), exit_code = exit_code_] { *exit_code = run(); });
}

const std::vector<std::string>& typed_arguments() {
  return arguments_of_run;
}

CommandLine::CommandLine()
    : app_(std::make_unique<CLI::App>(
          "Accounts for every byte of an Android release, and finds its unused ML kernels.", "tare")) {
  app_->set_version_flag("--version", "tare " TARE_VERSION);
  app_->require_subcommand(1);
  app_->allow_windows_style_options(false);  // a path may start with a slash there too
  app_->footer(overview);
  app_->formatter(std::make_shared<PlainHelp>());
}

CommandLine::~CommandLine() = default;

Command CommandLine::command(const std::string& name, const std::string& summary) {
  return {*app_->add_subcommand(name, summary)
               ->footer("Examples:\n  " + std::string(trim(command_examples(name + ".txt")))),
          exit_code_};
}

ExitCode CommandLine::run(int argc, char** argv) {
  if (argc == 1) {
    std::cerr << app_->help();
    return ExitCode::bad_input;
  }
  arguments_of_run.assign(argv + 1, argv + argc);
  if (host_system == HostSystem::windows) std::ranges::for_each(arguments_of_run, use_forward_slashes);
  prepare_standard_streams();
  try {
    clean_up_on_signals();
    parse_and_run(*app_, arguments_of_run);
  } catch (const std::exception& error) {
    end_if_interrupted();
    complain(message_of(error));
    exit_code_ = ExitCode::bad_input;
  }
  end_if_interrupted();
  return exit_code_;
}

}  // namespace tare
