#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "slimmer/process/process.h"

namespace tare {

std::string_view runner_program(std::string_view path);   // runner/CMakeLists.txt
std::string_view verify_template(std::string_view path);  // templates/

// A library on disk, with whatever it needs beside it.
struct LibraryFile {
  std::filesystem::path path;
  std::string abi;
  bool android = false;
  std::filesystem::path binding;  // the file with its JNI functions, which may be itself
  std::filesystem::path partner;  // to load with it: its host, or a guest that runs some of a model's ops
  std::filesystem::path spares;   // a folder of libraries that it needs and that are not beside it
};

// How this machine starts the runner for one library.
struct Machine {
  Process runner;  // to which the job's arguments are added
  bool emulated = false;
  std::string obstacle;  // if not empty, why it cannot, and what to install
};

// Writes the runner, and what an emulator needs, into `scratch`. Of the `sysroots`, the first that is for
// the library's CPU serves; an Android library needs none. Throws Error if one is no system's root.
Machine prepare_machine(const LibraryFile& library, const std::vector<std::string>& sysroots, bool old_cpu,
                        const std::filesystem::path& scratch);

// Whether this machine runs the ABI with no emulator.
bool is_native(std::string_view abi);

// An installed file's name, size and time, with links followed. It changes when the file is upgraded.
std::string stamp_of(const std::optional<std::filesystem::path>& file);

// Changes with all that runs a library here: the CPU, the emulators, the C libraries and their settings.
std::string describe_machine(const std::vector<std::string>& sysroots);

}  // namespace tare
