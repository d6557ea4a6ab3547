#include "analyzer/support/error.h"
#include "slimmer/relink/passes.h"

namespace tare {
namespace {

bool describes_dead_code(const Link& link, const UnwindRecord& record) {
  return link.liveness.is_dead(record.address, record.size);
}

std::optional<Extent> extent_of_segment(const ElfEditor& file, uint32_t type) {
  const auto found = std::ranges::find(file.segments, type, &Elf64_Phdr::p_type);
  return found == file.segments.end() ? std::nullopt
                                      : std::optional(Extent{found->p_offset, found->p_filesz});
}

// Closes up a table of 8-byte entries, and gives its new size. `moved` adjusts one that moved back.
template <typename Moved>
uint64_t close_up_index(Link& link, Extent table, Extent UnwindRecord::* entry, Moved moved) {
  link.file.at_offset(table.offset, table.size);
  std::vector<bool> is_dropped(table.size / 8);
  for (const UnwindRecord& record : link.image.unwind_records) {
    const uint64_t index = ((record.*entry).offset - table.offset) / 8;
    if (index < is_dropped.size() && describes_dead_code(link, record)) is_dropped[index] = true;
  }
  uint64_t kept = 0;
  for (uint64_t at = 0; at + 8 <= table.size; at += 8) {
    if (is_dropped[at / 8]) continue;
    link.file.store(table.offset + kept,
                    moved(load<uint64_t>(link.file.bytes, table.offset + at), at - kept));
    kept += 8;
  }
  return kept;
}

// An entry's two words count from themselves, unless the second is a flag or a program.
uint64_t moved_arm_entry(uint64_t entry, uint64_t distance) {
  constexpr uint64_t cannot_unwind = 1, low_bits = 0x7fffffff;
  const uint64_t second = entry >> 32;
  const bool has_table = second != cannot_unwind && second <= low_bits;
  return ((entry + distance) & low_bits) | (has_table ? (second + distance) & low_bits : second) << 32;
}

void drop_index_entries(Link& link, Extent index) {
  constexpr uint64_t header_size = 12, count_offset = 8;
  constexpr uint32_t usual_encodings = 0x3b031b01;
  if (index.size <= header_size) return;
  if (load<uint32_t>(link.file.bytes, index.offset) != usual_encodings)
    throw Error("its unwind index has an unusual encoding");
  const Extent table{index.offset + header_size,
                     8 * uint64_t{load<uint32_t>(link.file.bytes, index.offset + count_offset)}};
  if (table.size > index.size - header_size) throw Error("its unwind index is damaged");
  const uint64_t size =
      close_up_index(link, table, &UnwindRecord::index_entry, [](uint64_t entry, uint64_t) { return entry; });
  link.file.store(index.offset + count_offset, static_cast<uint32_t>(size / 8));
  link.shorten(index, header_size + size);
}

// An unwinder may walk these from the start, so each run of dead records becomes one that covers no code.
void blank_unwind_records(Link& link) {
  constexpr uint64_t length_and_common = 8;
  std::vector<Extent> dead;
  for (const UnwindRecord& record : link.image.unwind_records) {
    if (describes_dead_code(link, record) && record.record.size > length_and_common)
      dead.push_back(record.record);
  }
  std::ranges::sort(dead, {}, &Extent::offset);
  for (auto record = dead.begin(); record != dead.end();) {
    Extent run = *record;
    for (++record; record != dead.end() && record->offset == run.offset + run.size; ++record)
      run.size += record->size;
    link.file.store(run.offset, static_cast<uint32_t>(run.size - 4));
    link.zero(link.file.at_offset(run.offset + length_and_common, run.size - length_and_common));
  }
}

}  // namespace

// Each runs up to the next, and several functions may share one.
void blank_exception_tables(Link& link) {
  std::map<uint64_t, bool> is_needed;
  for (const UnwindRecord& record : link.image.unwind_records) {
    if (record.exception_table != 0) is_needed[record.exception_table] |= !describes_dead_code(link, record);
  }
  for (const Section& section : link.image.sections) {
    if (!section.holds_exception_tables()) continue;
    const uint64_t end = section.address + section.file_size;
    for (auto table = is_needed.lower_bound(section.address); table != is_needed.end() && table->first < end;
         ++table) {
      const uint64_t next =
          std::next(table) == is_needed.end() ? end : std::min(end, std::next(table)->first);
      if (!table->second) link.zero(link.file.at_address(table->first, next - table->first));
    }
  }
}

void rewrite_unwind_tables(Link& link) {
  if (link.program.target->has_arm_unwind_tables) {
    if (const auto index = extent_of_segment(link.file, PT_ARM_EXIDX))
      link.shorten(*index, close_up_index(link, *index, &UnwindRecord::record, moved_arm_entry));
    return;
  }
  if (const auto index = extent_of_segment(link.file, PT_GNU_EH_FRAME)) drop_index_entries(link, *index);
  blank_unwind_records(link);
}

}  // namespace tare
