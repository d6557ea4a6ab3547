#include "advisor/rules/page_size.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"

namespace tare {
namespace {

// The loader makes whole pages read-only. An end inside a page does harm only if a variable shares that page.
std::optional<uint64_t> variable_in_last_read_only_page(const Image& image) {
  const uint64_t page_end = (image.relro_end + large_page_size - 1) / large_page_size * large_page_size;
  for (const Segment& segment : image.segments) {
    const uint64_t start = std::max(segment.address, image.relro_end);
    if (segment.writable && start < std::min(page_end, segment.address + segment.memory_size)) {
      // Linkers round the end up past the segment's own, or stop a little short of it.
      const auto is_variable = [&](const Section& section) {
        return section.variable && section.address < page_end &&
               section.address + section.memory_size > start;
      };
      if (std::ranges::any_of(image.sections, is_variable)) return start;
    }
  }
  return std::nullopt;
}

}  // namespace

bool can_meet_large_pages(const Image& image) {
  return image.cpu == Cpu::arm64 || image.cpu == Cpu::x86_64;
}

std::optional<std::string> large_page_fault(const Image& image) {
  if (!can_meet_large_pages(image) || image.segments.empty()) return std::nullopt;
  const auto least = std::ranges::min_element(image.segments, {}, &Segment::alignment);
  if (least->alignment < large_page_size) {
    return fmt::format("the LOAD segment at 0x{:x} is aligned to {} bytes", least->address,
                       with_commas(least->alignment));
  }
  if (const auto variable = variable_in_last_read_only_page(image)) {
    return fmt::format("RELRO ends at 0x{:x}, in the same 16 KB page as the variables at 0x{:x}",
                       image.relro_end, *variable);
  }
  return std::nullopt;
}

}  // namespace tare
