// ONNX Runtime refuses a .onnx whose format or opset is newer than itself, whatever ops it uses.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/ml/model.h"

namespace tare {

// Why this release refuses the model; nothing if it does not, or is newer than any that was measured.
std::optional<std::string> why_too_new(const Model& model, std::string_view release);

// The oldest measured release that loads it, such as "1.18.1"; nothing if none does.
std::optional<std::string> oldest_onnxruntime_for(const Model& model);

}  // namespace tare
