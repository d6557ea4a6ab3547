#include "analyzer/package/unpack_budget.h"

#include <algorithm>

namespace tare {

// Real apps unpack to 2 to 5 times their size.
uint64_t unpack_budget(uint64_t input_bytes, const Limits& limits) {
  return limits.unpacked_bytes.value_or((uint64_t{1} << 30) + 50 * input_bytes);
}

std::vector<std::optional<uint64_t>> share_budget(const std::vector<ZipEntry>& entries, uint64_t budget) {
  constexpr uint64_t cost_of_a_row = 1024;  // millions of empty files are a bomb too
  // The entries that expand most go last, so that a bomb is refused and its neighbours are not.
  std::vector<std::pair<uint64_t, size_t>> order(entries.size());
  for (size_t i = 0; i < entries.size(); ++i)
    order[i] = {entries[i].bytes / (entries[i].stored_bytes + 1), i};
  std::ranges::stable_sort(order);

  std::vector<std::optional<uint64_t>> shares(entries.size());
  uint64_t left = budget;
  uint64_t stored_bytes = 1;
  for (const auto& [ratio, i] : order) {
    if (left < cost_of_a_row || entries[i].bytes > left - cost_of_a_row) continue;
    left -= entries[i].bytes + cost_of_a_row;
    stored_bytes += entries[i].stored_bytes;
    shares[i] = 0;
  }
  // Half goes by size and half evenly, since a small archive of text may expand a thousandfold.
  const uint64_t half = left / 2;
  for (size_t i = 0; i < entries.size(); ++i) {
    const double by_size = static_cast<double>(half) * entries[i].stored_bytes / stored_bytes;
    if (shares[i]) shares[i] = static_cast<uint64_t>(by_size) + half / entries.size();
  }
  return shares;
}

}  // namespace tare
