#pragma once

#include <cstdio>

#include "reports/format/document.h"

namespace tare {

// Where stdin, stdout or stderr is closed, keeps a file of tare's from taking its number. Writing still
// fails.
void reserve_standard_streams();

// Whether it is a terminal that understands escape sequences.
bool is_interactive(std::FILE* stream);

// Of stdout. It has colour only if it is interactive and NO_COLOR is unset or empty.
Terminal describe_terminal();

}  // namespace tare
