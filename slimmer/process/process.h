#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

// A child process. No shell reads its arguments, and its standard input is empty.
struct Process {
  std::vector<std::string> arguments;  // the first is the program: a path, or a name to find on PATH
  // Changes to this process's environment; no value unsets the variable.
  std::map<std::string, std::optional<std::string>> environment;
  std::filesystem::path directory;  // empty: the current one. Not for Windows
  std::optional<std::chrono::milliseconds> timeout;
  // If set, gets each line of stdout and stderr as it comes, without its newline, and nothing is captured.
  std::function<void(std::string_view)> on_line;
};

struct ProcessResult {
  int exit_code = -1;  // -1 if a signal ended it
  int signal = 0;
  bool timed_out = false;
  std::string out;
  std::string err;
  double wall_seconds = 0;
  double cpu_seconds = 0;  // its children's too

  bool succeeded() const { return exit_code == 0 && !timed_out; }
};

// Runs the process to its end, in a process group of its own, which a timeout kills whole. Throws Error if
// the program cannot be started.
ProcessResult run_process(const Process& process);

// For a program that is about to end: sends the signal to every running process's group, and waits until they
// are gone, killing any that takes too long. From then on, no call of run_process() starts one or returns.
void abandon_processes(int signal);

// "exited with code 1", "was killed by signal 11 (Segmentation fault)", "timed out after 30 s".
std::string describe_end(const ProcessResult& result);

// An executable file: `name` itself if it holds a slash, otherwise the first of that name on PATH.
std::optional<std::filesystem::path> find_program(std::string_view name);

// This process's, as "NAME=VALUE".
std::vector<std::string> own_environment();

// Where the Android SDK may be, by its variables and then by Android Studio's habit.
std::vector<std::filesystem::path> android_sdk_folders();

}  // namespace tare
