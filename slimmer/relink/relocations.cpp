#include "analyzer/elf/relocation_formats.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/passes.h"

namespace tare {
namespace {

// A bitmap is small already, and the PLT counts on the order of its own table.
bool can_be_rewritten(const Image& image, const RelocationTable& table) {
  return table.packing != Packing::relative_bitmap &&
         std::ranges::none_of(image.relocation_tables, [&](const RelocationTable& other) {
           return other.size_tag == DT_PLTRELSZ &&
                  other.extent.offset - table.extent.offset < table.extent.size;
         });
}

void rewrite_table(Link& link, const RelocationTable& table) {
  ElfEditor& file = link.file;
  const uint32_t relative = relative_info(link.image.cpu);
  std::vector<RelocationEntry> entries;
  std::vector<uint64_t> dead_slots;
  bool is_redirected = false;
  for (RelocationEntry entry : read_entries(link.image, table)) {
    if (const auto found = link.new_targets.find(entry.address);
        found != link.new_targets.end() && entry.addend) {
      entry.addend = found->second;
      is_redirected = true;
    }
    if (entry.info == relative && link.liveness.is_dead(entry.address, file.word_size())) {
      dead_slots.push_back(entry.address);
    } else {
      entries.push_back(entry);
    }
  }
  const std::vector<uint8_t> bytes = write_entries(link.image, table.packing, entries);
  if (!can_be_rewritten(link.image, table) || bytes.size() > table.extent.size) {
    if (is_redirected) throw Error("the relocations that fill its tables cannot be rewritten in place");
    return;
  }
  for (const uint64_t slot : dead_slots) link.zero(file.at_address(slot, file.word_size()));
  std::ranges::copy(bytes, file.at_offset(table.extent.offset, bytes.size()).begin());
  link.shorten(table.extent, bytes.size());
  file.set_tag(table.size_tag, bytes.size());
  const auto first_other =
      std::ranges::find_if(entries, [&](const auto& each) { return each.info != relative; });
  file.set_tag(table.has_addends ? DT_RELACOUNT : DT_RELCOUNT, first_other - entries.begin());
}

}  // namespace

void rewrite_relocations(Link& link) {
  for (const RelocationTable& table : link.image.relocation_tables) rewrite_table(link, table);
}

}  // namespace tare
