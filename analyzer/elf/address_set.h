#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/elf/image.h"

namespace tare {

// Addresses of one library, as a bit for each byte that it loads. Any other address is never a member.
class AddressSet {
 public:
  explicit AddressSet(const Image& image);

  void insert(uint64_t address) {
    if (const uint64_t bit = bit_of(address); bit != outside) words_[bit / 64] |= uint64_t{1} << bit % 64;
  }
  bool contains(uint64_t address) const {
    const uint64_t bit = bit_of(address);
    return bit != outside && (words_[bit / 64] >> bit % 64) % 2 != 0;
  }
  // The first member from `address` on, or `end` if that comes first. Both lie in one segment.
  uint64_t next(uint64_t address, uint64_t end) const;

 private:
  static constexpr uint64_t outside = UINT64_MAX;

  uint64_t bit_of(uint64_t address) const {
    for (const Segment& segment : segments_) {
      if (address - segment.address < segment.memory_size)
        return segment.offset + (address - segment.address);
    }
    return outside;
  }

  std::vector<Segment> segments_;
  std::vector<uint64_t> words_;
};

}  // namespace tare
