#include "analyzer/package/unpack_budget.h"

#include <algorithm>
#include <numeric>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {

// Real apps unpack to 2 to 5 times their size.
uint64_t unpack_budget(uint64_t input_bytes, const Limits& limits) {
  return limits.unpacked_bytes.value_or((uint64_t{1} << 30) + 50 * input_bytes);
}

void check_nesting(unsigned depth, const Limits& limits) {
  if (depth > limits.nesting)
    throw Error("it lies inside more than {} archives (--max-nesting raises the limit)", limits.nesting);
}

void check_entry_count(uint64_t count, const Limits& limits) {
  if (count > limits.entries) {
    throw Error("it has {} entries, more than {} (--max-entries raises the limit)", with_commas(count),
                with_commas(limits.entries));
  }
}

std::vector<std::optional<uint64_t>> share_budget(const std::vector<ZipEntry>& entries, uint64_t budget) {
  constexpr uint64_t cost_of_a_row = 1024;  // millions of empty files are a bomb too
  std::vector<size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  // The entries that expand most go last, so that a bomb is refused and its neighbours are not.
  std::ranges::sort(order, {},
                    [&](size_t i) { return std::pair(entries[i].bytes / (entries[i].stored_bytes + 1), i); });

  std::vector<std::optional<uint64_t>> shares(entries.size());
  uint64_t left = budget;
  uint64_t stored_bytes = 1;
  for (const size_t i : order) {
    if (left < cost_of_a_row || entries[i].bytes > left - cost_of_a_row) continue;
    left -= entries[i].bytes + cost_of_a_row;
    stored_bytes += entries[i].stored_bytes;
    shares[i] = 0;
  }
  for (size_t i = 0; i < entries.size(); ++i) {
    if (shares[i]) shares[i] = static_cast<double>(left) * entries[i].stored_bytes / stored_bytes;
  }
  return shares;
}

}  // namespace tare
