#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

struct ModelFormat;

// What a file's name claims. Content decides wherever it can; this is for files that cannot be read.
struct ModelName {
  const ModelFormat* format = nullptr;  // null if the name is not a model's
  std::string stem;                     // in lower case, with no folder, extension or suffix such as ".enc"
  bool is_common_word = false;          // its extension is one, as "task" is
};

ModelName parse_model_name(std::string_view path);

// In lower case, and with no dot.
bool is_model_extension(std::string_view text);

// Those that hardly occur in other words.
std::vector<std::string_view> unmistakable_model_extensions();

// The same path with the extension of the format that a recipe may convert such a model to, if there is one.
std::optional<std::string> converted_name(std::string_view path);

}  // namespace tare
