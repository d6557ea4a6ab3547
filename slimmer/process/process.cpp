#include "slimmer/process/process.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <cstdlib>
#include <cstring>

#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "slimmer/process/launching.h"

#ifndef _WIN32
extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere
#endif

namespace tare {

namespace fs = std::filesystem;

std::vector<std::string> own_environment() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

std::vector<std::string> child_environment(const Process& process) {
  std::vector<std::string> variables = own_environment();
  std::erase_if(variables, [&](const std::string& each) {
    return process.environment.contains(each.substr(0, each.find('=')));
  });
  for (const auto& [name, value] : process.environment)
    if (value) variables.push_back(name + "=" + *value);
  return variables;
}

void deliver_lines(std::string& text, const std::function<void(std::string_view)>& on_line) {
  size_t start = 0;
  for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
    on_line(std::string_view(text).substr(start, end - start));
  text.erase(0, start);
}

fs::path program_to_run(const Process& process) {
  const std::string& name = process.arguments.at(0);
  if (const auto program = find_program(name)) return *program;
  if (fs::path(name).has_parent_path() && llvm::sys::fs::exists(name))
    throw Error("{}: it is not executable, or its file system is mounted noexec", name);
  throw Error("{}: no such program", name);
}

std::string describe_end(const ProcessResult& result) {
  if (result.timed_out) return fmt::format("timed out after {:.0f} s", result.wall_seconds);
  if (result.signal == 0) return fmt::format("exited with code {}", result.exit_code);
#ifdef _WIN32
  return fmt::format("was killed by signal {}", result.signal);
#else
  return fmt::format("was killed by signal {} ({})", result.signal, ::strsignal(result.signal));
#endif
}

std::optional<fs::path> find_program(std::string_view name) {
  const fs::path given(name);
  const std::string folder = given.parent_path().string();
  // Looked up in its folder, it gets the endings of Windows.
  const auto found = folder.empty() ? llvm::sys::findProgramByName(name)
                                    : llvm::sys::findProgramByName(given.filename().string(), {folder});
  return found ? std::optional(fs::absolute(*found)) : std::nullopt;
}

std::vector<fs::path> android_sdk_folders() {
  std::vector<fs::path> folders;
  for (const char* name : {"ANDROID_HOME", "ANDROID_SDK_ROOT"}) {
    if (const auto value = environment_variable(name)) folders.emplace_back(*value);
  }
  if (const auto home = environment_variable(host_system == HostSystem::windows ? "LOCALAPPDATA" : "HOME"))
    folders.push_back(fs::path(*home) /
                      (host_system == HostSystem::macos ? "Library/Android/sdk" : "Android/Sdk"));
  return folders;
}

}  // namespace tare
