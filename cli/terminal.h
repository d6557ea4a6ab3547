#pragma once

#include <cstdio>

#include "reports/format/document.h"

namespace tare {

// Where stdin, stdout or stderr is closed, keeps a file of tare's from taking its number. Writing still
// fails.
void prepare_standard_streams();

bool is_terminal(std::FILE* stream);

// Whether it is a terminal that understands escape sequences.
bool is_interactive(std::FILE* stream);

// Of stdout. It has colour only if it is interactive and NO_COLOR is unset or empty.
Terminal describe_terminal();

// Reads a line from the terminal without showing it.
std::string ask_for_secret(const char* prompt);

}  // namespace tare
