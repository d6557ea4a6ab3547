#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tare {

// A custom op whose name starts with this is TensorFlow's op of the name that follows.
inline constexpr std::string_view flex_prefix = "Flex";

// A code newer than the table is named "BUILTIN_<code>", and that name maps back to it.
std::string tflite_builtin_name(int code);
std::optional<int> tflite_builtin_code(std::string_view name);

}  // namespace tare
