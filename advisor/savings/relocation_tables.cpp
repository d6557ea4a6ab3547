#include "advisor/savings/relocation_tables.h"

#include <algorithm>

#include "analyzer/elf/relocation_formats.h"

namespace tare {
namespace {

const RelocationTable* find_table(const Image& image, int64_t size_tag) {
  const auto table = std::ranges::find(image.relocation_tables, size_tag, &RelocationTable::size_tag);
  return table == image.relocation_tables.end() ? nullptr : &*table;
}

}  // namespace

// An older loader ignores these tables, and the app crashes.
std::string packing_flag(int min_sdk) {
  if (min_sdk >= first_standard_relr_sdk) return "-Wl,--pack-dyn-relocs=android+relr";
  if (min_sdk >= first_relr_sdk) return "-Wl,--pack-dyn-relocs=android+relr,--use-android-relr-tags";
  if (min_sdk >= first_packed_sdk) return "-Wl,--pack-dyn-relocs=android";
  return "-Wl,--pack-dyn-relocs=none";
}

std::optional<TableFormat> newest_packed_format(const Image& image) {
  constexpr std::pair<int64_t, TableFormat> by_size_tag[] = {
      {35, {"DT_RELR", first_standard_relr_sdk}},
      {0x6fffe001, {"DT_ANDROID_RELR", first_relr_sdk}},
      {0x60000012, {"DT_ANDROID_RELA", first_packed_sdk}},
      {0x60000010, {"DT_ANDROID_REL", first_packed_sdk}}};
  for (const auto& [tag, format] : by_size_tag) {
    if (find_table(image, tag) != nullptr) return format;
  }
  return std::nullopt;
}

std::optional<Repacking> repack_relocations(const Image& image, int min_sdk) {
  constexpr int64_t rela_size = 8, rel_size = 18;
  const RelocationTable* table = find_table(image, rela_size);
  if (table == nullptr) table = find_table(image, rel_size);
  if (min_sdk < first_packed_sdk || image.cpu == Cpu::other || table == nullptr) return std::nullopt;

  std::vector<RelocationEntry> entries = read_entries(image, *table);
  Repacking result{slice(image.file.bytes, table->extent.offset, table->extent.size), entries.size()};
  if (min_sdk >= first_relr_sdk) {
    result.packed = write_entries(image, Packing::relative_bitmap, entries);
    const auto is_relative = [&](const RelocationEntry& entry) {
      return entry.info == relative_info(image.cpu);
    };
    for (const RelocationEntry& entry : entries) {
      for (unsigned i = 0; is_relative(entry) && entry.addend && i < image.pointer_size; ++i)
        result.moved_addends.push_back(*entry.addend >> (8 * i));
    }
    std::erase_if(entries, is_relative);
  }
  std::ranges::copy(write_entries(image, Packing::android, std::move(entries)),
                    std::back_inserter(result.packed));
  return result;
}

}  // namespace tare
