#include "analyzer/models/json_depth.h"

namespace tare {

void check_json_depth(std::string_view text, const Limits& limits) {
  uint64_t depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      if (c == '\\') ++at;
    } else if (c == '[' || c == '{') {
      check_model_depth(++depth, limits);
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
}

}  // namespace tare
