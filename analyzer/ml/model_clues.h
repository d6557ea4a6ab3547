// What a file gives away about models that tare cannot see.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/support/bytes.h"

namespace tare {

struct ModelClue {
  enum class Kind {
    name,          // `text` is a model's file name, path or URL
    name_ending,   // `text` ends with one, and may start with the end of another string
    download_sdk,  // `text` is the title of an SDK that fetches models
    opaque_file,   // the file itself could be a model, encrypted or packed
  };
  Kind kind;
  std::string path;  // of the file that gives it
  std::string text;
};

// The clues in code and configuration. `type` is as Entry::type; a file of any other type has none.
std::vector<ModelClue> find_model_clues(const std::string& path, std::string_view type, Bytes content);

// Without its folders or the rest of its URL.
std::string_view file_name_in(const ModelClue& clue);

}  // namespace tare
