#pragma once

#include <vector>

#include "analyzer/program/cut.h"
#include "analyzer/program/program.h"

namespace tare {

// The C++ library's demangler takes about 100 KB, and often only words the message for an uncaught exception.
// These cuts make it fail, so that the message has the type's mangled name. None if anything else uses it.
std::vector<Cut> drop_demangler(const Program& program);

}  // namespace tare
