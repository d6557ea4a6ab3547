#include "analyzer/ml/model_bytes.h"

#include <algorithm>
#include <tuple>

#include "analyzer/package/download_size.h"

namespace tare {
namespace {

using Item = StoredWeights::Item;

// Offsets in a file may share a target, and each byte counts once.
void drop_overlaps(StoredWeights& stored) {
  std::vector<Bytes*> parts;
  parts.reserve(stored.items.size());
  for (Item& item : stored.items) parts.push_back(&item.data);
  for (Bytes& text : stored.debug_text) parts.push_back(&text);
  std::erase_if(parts, [](const Bytes* part) { return part->empty(); });
  std::ranges::stable_sort(parts, {}, [](const Bytes* part) { return part->data(); });
  const uint8_t* end = nullptr;
  for (Bytes* part : parts) {
    if (end != nullptr && part->data() < end) *part = {};
    if (!part->empty()) end = part->data() + part->size();
  }
}

// The download is scaled from that of the first bytes.
Waste waste_of(const std::vector<Bytes>& parts) {
  constexpr size_t most_compressed = 256 << 10;
  constexpr size_t fewest_compressed = 4096;
  Waste waste;
  std::vector<uint8_t> sample;
  for (const Bytes part : parts) {
    waste.bytes += part.size();
    const Bytes taken = part.first(std::min(part.size(), most_compressed - sample.size()));
    sample.insert(sample.end(), taken.begin(), taken.end());
  }
  if (sample.size() < fewest_compressed) return waste;
  Workers alone(1);
  waste.download_bytes =
      std::min(waste.bytes, waste.bytes * code_download_size(sample, alone) / sample.size());
  return waste;
}

// A second name for a small tensor costs as much as the tensor.
std::vector<Bytes> mark_repeats(std::vector<Item>& items) {
  constexpr size_t smallest = 256;
  std::vector<Item*> sorted;
  for (Item& item : items) {
    if (item.weight.is_used && item.data.size() >= smallest) sorted.push_back(&item);
  }
  const auto key = [](const Item* item) {
    return std::tuple<const std::string&, const std::vector<int64_t>&, std::string_view>(
        item->weight.type, item->shape, as_text(item->data));
  };
  std::ranges::stable_sort(sorted, {}, key);
  std::vector<Bytes> repeats;
  for (size_t first = 0, i = 1; i < sorted.size(); ++i) {
    if (key(sorted[i]) != key(sorted[first])) {
      first = i;
      continue;
    }
    sorted[i]->weight.same_as = sorted[first]->weight.name;
    repeats.push_back(sorted[i]->data);
  }
  return repeats;
}

}  // namespace

ModelBytes account_for(StoredWeights stored) {
  drop_overlaps(stored);
  ModelBytes result{.repeated = waste_of(mark_repeats(stored.items)),
                    .debug_text = waste_of(stored.debug_text)};
  std::vector<Bytes> unused;
  for (Item& item : stored.items) {
    if (item.weight.external_file.empty()) item.weight.bytes = item.data.size();
    if (item.weight.bytes == 0) continue;
    if (!item.weight.is_used) unused.push_back(item.data);
    result.weights.push_back(std::move(item.weight));
  }
  result.unused = waste_of(unused);
  std::ranges::stable_sort(result.weights, std::greater(), &Weight::bytes);
  return result;
}

}  // namespace tare
