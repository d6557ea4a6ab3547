// What posix.cpp and windows.cpp share.
#pragma once

#include "slimmer/process/process.h"

namespace tare {

// Throws Error if there is none.
std::filesystem::path program_to_run(const Process& process);

// As "NAME=VALUE".
std::vector<std::string> child_environment(const Process& process);

// Takes the whole lines out of `text`.
void deliver_lines(std::string& text, const std::function<void(std::string_view)>& on_line);

}  // namespace tare
