// For runtimes whose kernels register themselves as the library is loaded.
#pragma once

#include <functional>
#include <vector>

#include "analyzer/emulator/interpreter.h"
#include "analyzer/program/program.h"

namespace tare {

// The functions that the loader calls, in its order.
std::vector<uint32_t> initialisers_of(const Program& program);

// Runs one, and shows `is_registration` each call on the way. A call that it takes is not entered.
void watch_calls(const Program& program, Interpreter& interpreter, uint32_t function,
                 const std::function<bool(const Transfer&)>& is_registration);

}  // namespace tare
