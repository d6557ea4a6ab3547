#include "analyzer/elf/address_set.h"

#include <algorithm>
#include <bit>

namespace tare {

// A byte's bit is its offset in the file. Zeroed variables have none, so only the last segment's are counted.
AddressSet::AddressSet(const Image& image) : segments_(image.segments) {
  constexpr uint64_t most_zeroed_bytes = 64 << 20;
  uint64_t bits = 0;
  for (Segment& segment : segments_) {
    const uint64_t zeroed = &segment == &segments_.back() && segment.file_size != 0 ? most_zeroed_bytes : 0;
    segment.memory_size = std::min(segment.memory_size, segment.file_size + zeroed);
    bits = std::max(bits, segment.offset + segment.memory_size);
  }
  words_.resize(bits / 64 + 1);
}

uint64_t AddressSet::next(uint64_t address, uint64_t end) const {
  const uint64_t first = bit_of(address);
  if (first == outside || address >= end) return end;
  for (uint64_t bit = first; bit - first < end - address && bit / 64 < words_.size(); bit += 64 - bit % 64) {
    if (const uint64_t rest = words_[bit / 64] >> bit % 64)
      return std::min(end, address + (bit - first) + std::countr_zero(rest));
  }
  return end;
}

}  // namespace tare
