#pragma once

#include <string_view>

#include "advisor/advice.h"

namespace tare {

// The words that reports use for things.
std::string_view name_of(Basis basis);
std::string_view name_of(Severity severity);

// "TensorFlow Lite 2.14.0"
std::string runtime_title(const Runtime& runtime);
// "tflite, 229 KB, 9 ops"
std::string model_summary(const Model& model);
// "-Os" for the lever "os"
std::string_view lever_title(std::string_view lever);

}  // namespace tare
