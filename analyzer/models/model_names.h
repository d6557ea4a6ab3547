#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tare {

// What a file's name claims. Content decides wherever it can; this is for files that cannot be read.
struct ModelName {
  std::string format;           // empty if the name is not a model's
  std::string runtime;          // that loads this format
  std::string stem;             // "net" for "assets/Net.tflite.enc"
  bool is_common_word = false;  // its extension is one, as "task" is
};

ModelName parse_model_name(std::string_view path);

// In lower case, and with no dot.
bool is_model_extension(std::string_view text);

// Those that hardly occur in other words.
std::vector<std::string_view> unmistakable_model_extensions();

}  // namespace tare
