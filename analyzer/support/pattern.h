#pragma once

#include <memory>
#include <string_view>

namespace llvm {
class Regex;
}

namespace tare {

// A POSIX extended regular expression. std::regex overflows the stack on a name of Eigen's length.
class TextPattern {
 public:
  // Throws Error with the cause if `text` is none.
  explicit TextPattern(std::string_view text);

  bool is_found_in(std::string_view text) const;

 private:
  std::shared_ptr<const llvm::Regex> regex_;
};

// With a shell's *, ? and [a-z], of which * also takes slashes. False if the pattern is malformed.
bool matches_glob(std::string_view pattern, std::string_view text);

// Several times as fast as std::string_view::find() in megabytes of text.
size_t find_in(std::string_view text, std::string_view wanted, size_t start = 0);

}  // namespace tare
