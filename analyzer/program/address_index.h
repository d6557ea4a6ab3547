#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "analyzer/program/edge.h"

namespace tare {

// Finds an address among sorted ranges, of which there are too many for a plain search.
class AddressIndex {
 public:
  AddressIndex() = default;

  template <typename Range>
  explicit AddressIndex(const std::vector<Range>& ranges) {
    if (ranges.empty()) return;
    starts_.reserve(ranges.size());
    for (const Range& range : ranges) starts_.push_back(range.start);
    const uint64_t span = starts_.back() - starts_.front();
    shift_ = std::bit_width(span / (starts_.size() + 2));
    first_by_bucket_.resize((span >> shift_) + 2);
    for (const uint64_t start : starts_) ++first_by_bucket_[((start - starts_.front()) >> shift_) + 1];
    std::partial_sum(first_by_bucket_.begin(), first_by_bucket_.end(), first_by_bucket_.begin());
  }

  // The last range that starts at `address` or before it; no_atom if none does.
  uint32_t find(uint64_t address) const {
    if (starts_.empty() || address < starts_.front()) return no_atom;
    const auto bucket =
        std::min<uint64_t>((address - starts_.front()) >> shift_, first_by_bucket_.size() - 2);
    const auto after = std::upper_bound(starts_.begin() + first_by_bucket_[bucket],
                                        starts_.begin() + first_by_bucket_[bucket + 1], address);
    return after - starts_.begin() - 1;
  }

 private:
  std::vector<uint64_t> starts_;
  unsigned shift_ = 0;
  std::vector<uint32_t> first_by_bucket_;
};

}  // namespace tare
