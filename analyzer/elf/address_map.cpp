#include "analyzer/elf/address_map.h"

#include <algorithm>

namespace tare {

AddressMap::AddressMap(std::vector<Run> runs) {
  std::ranges::sort(runs, {}, &Run::from);
  for (const Run& run : runs) {
    Run* const last = runs_.empty() ? nullptr : &runs_.back();
    if (last != nullptr && last->from + last->size == run.from && last->to + last->size == run.to) {
      last->size += run.size;
    } else if (run.size != 0) {
      runs_.push_back(run);
    }
  }
}

std::optional<uint64_t> AddressMap::find(uint64_t address) const {
  const auto after = std::ranges::upper_bound(runs_, address, {}, &Run::from);
  if (after == runs_.begin()) return std::nullopt;
  const Run& run = *std::prev(after);
  return address - run.from < run.size ? std::optional(run.to + (address - run.from)) : std::nullopt;
}

AddressMap AddressMap::inverse() const {
  std::vector<Run> runs = runs_;
  for (Run& run : runs) std::swap(run.from, run.to);
  return AddressMap(std::move(runs));
}

AddressMap AddressMap::followed_by(const AddressMap& next) const {
  std::vector<Run> runs;
  for (const Run& first : runs_) {
    auto second = std::ranges::upper_bound(next.runs_, first.to, {}, &Run::from);
    if (second != next.runs_.begin()) --second;
    for (; second != next.runs_.end() && second->from < first.to + first.size; ++second) {
      const uint64_t start = std::max(first.to, second->from);
      const uint64_t end = std::min(first.to + first.size, second->from + second->size);
      if (start < end)
        runs.push_back({first.from + (start - first.to), second->to + (start - second->from), end - start});
    }
  }
  return AddressMap(std::move(runs));
}

}  // namespace tare
