#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/emulator/memory.h"

namespace tare {

// The ways that standard libraries lay out a std::string.
enum class StringLayout {
  libcxx,        // a short form with the size in its first byte, or capacity, size and pointer
  libstdcxx,     // pointer, size, and a buffer for short text
  copy_on_write  // libstdc++'s old ABI: a pointer to the text, with size, capacity and a count before it
};

uint64_t size_of_string(const Memory& memory, StringLayout layout);

// Nothing unless the bytes are a whole, terminated string of that layout.
std::optional<std::string> read_string(Memory& memory, StringLayout layout, uint64_t address);

// Makes the object at `address` hold `text`, whatever it held before.
void write_string(Memory& memory, StringLayout layout, uint64_t address, std::string_view text);

}  // namespace tare
