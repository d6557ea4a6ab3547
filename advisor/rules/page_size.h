// What a library needs in order to load on a device with 16 KB pages.
#pragma once

#include <optional>
#include <string>

#include "analyzer/elf/image.h"

namespace tare {

inline constexpr uint64_t large_page_size = 16384;

// Only 64-bit devices have such pages.
bool can_meet_large_pages(const Image& image);

// How the library was linked that keeps it from working there; nothing if it works, or never gets there.
std::optional<std::string> large_page_fault(const Image& image);

}  // namespace tare
