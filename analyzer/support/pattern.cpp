#include "analyzer/support/pattern.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <llvm/Support/GlobPattern.h>
#include "analyzer/support/error.h"

namespace tare {

TextPattern::TextPattern(std::string_view text) : regex_(std::make_shared<llvm::Regex>(text)) {
  if (std::string cause; !regex_->isValid(cause))
    throw Error("'{}' is no regular expression: {}", text, cause);
}

bool TextPattern::is_found_in(std::string_view text) const {
  return regex_->match(text);
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  const auto glob = llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
  return glob && glob->match(text);
}

size_t find_in(std::string_view text, std::string_view wanted, size_t start) {
  return llvm::StringRef(text).find(wanted, start);
}

}  // namespace tare
