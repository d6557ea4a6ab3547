#pragma once

#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace tare {

// The one error type. Its message is a single line for the user. Parsers give the cause; whoever knows the
// file's name puts that in front.
class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

// For what a C library allocates. Running out of memory is never an Error, which would be held against the
// file being read: it ends the command.
template <typename Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

}  // namespace tare
