#pragma once

#include <string_view>

#include "advisor/rules/advice.h"

namespace tare {

// The words that reports use for things.
std::string_view name_of(Basis basis);
std::string_view title_of(Basis basis);  // for people
std::string_view name_of(Severity severity);

// With its version, if known.
std::string runtime_title(const Instance& runtime);
// Its format, size and number of ops.
std::string model_summary(const Model& model);
// "-Os" for the lever "os"
std::string_view lever_title(std::string_view lever);

}  // namespace tare
