#include "analyzer/support/spelling.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cctype>

namespace tare {

std::string folded(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, [](uint8_t byte) { return std::isalnum(byte) == 0; });
  return result;
}

std::string closest_spelling(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string wanted = folded(word);
  size_t limit = std::min(wanted.size() / 2, std::max<size_t>(2, wanted.size() / 3));
  std::string best;
  for (const std::string& candidate : candidates) {
    const size_t distance = llvm::StringRef(wanted).edit_distance(folded(candidate), true, limit + 1);
    if (distance < limit || (distance == limit && best.empty())) {
      limit = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace tare
