// Dead code becomes trap instructions and dead data zeros, where they lie. Tables that the loader or the
// unwinder searches are closed up instead, since they hold no gaps, and their ends zeroed.
#include "slimmer/relink/blank.h"

#include <algorithm>
#include <map>

#include "analyzer/elf/prune_note.h"
#include "analyzer/elf/relocation_formats.h"
#include "analyzer/support/error.h"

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

class Blanker {
 public:
  Blanker(const Image& image, const PieceGraph& program, const std::vector<bool>& is_live, ElfEditor& file)
      : image_(image), program_(program), is_live_(is_live), file_(file) {}

  Blanked run(const Unregistration& edits) {
    blank_pieces();
    for (const auto& [address, patch] : edits.patches) {
      if (!is_dead(address, 1))
        std::ranges::copy(as_bytes(patch), file_.at_address(address, patch.size()).begin());
    }
    for (const auto& [slot, target] : edits.redirects) redirect_slot(slot, target);
    for (const RelocationTable& table : image_.relocation_tables) rewrite(table, edits.redirects);
    blank_exception_tables();
    if (image_.cpu == Cpu::arm) {
      drop_arm_unwind_entries();
    } else {
      drop_unwind_index_entries();
      blank_unwind_records();
    }
    return std::move(result_);
  }

 private:
  bool is_dead(uint64_t address, uint64_t size) const {
    for (const uint64_t end = address + size; address < end;) {
      const uint32_t piece = program_.piece_at(address);
      if (piece == no_atom || is_live_[piece]) return false;
      address = program_.pieces[piece].end;
    }
    return true;
  }
  bool is_dead(const UnwindRecord& record) const { return is_dead(record.address, record.size); }

  void zero(std::span<uint8_t> bytes) {
    std::ranges::fill(bytes, 0);
    result_.bytes += bytes.size();
  }

  void shorten(Extent table, uint64_t new_size) {
    file_.shorten(table, new_size);
    result_.bytes += table.size - new_size;
  }

  void blank_pieces() {
    const uint32_t trap = trap_word(image_.cpu);
    for (size_t index = 0; index < program_.pieces.size(); ++index) {
      const Piece& piece = program_.pieces[index];
      if (is_live_[index] || (piece.kind != Piece::Kind::code && piece.kind != Piece::Kind::text)) continue;
      const std::span<uint8_t> bytes = file_.at_address(piece.start, piece.end - piece.start);
      zero(bytes);
      if (piece.kind == Piece::Kind::text) continue;
      for (size_t at = 0; trap != 0 && at < bytes.size(); ++at)
        bytes[at] = trap >> 8 * ((piece.start + at) % 4);
      // Thumb's branch, in the last halfword, would lead on into live code.
      const bool is_last = piece.end % 4 == 0 && !is_dead(piece.end, 1);
      if (image_.cpu == Cpu::arm && is_last) bytes.back() = 0xde;
      const uint64_t offset = *image_.offset_of(piece.start);
      if (result_.code.empty() || result_.code.back().offset + result_.code.back().size != offset)
        result_.code.push_back({offset, 0});
      result_.code.back().size += bytes.size();
    }
  }

  // The target is stored in the slot, unless the relocation has an addend.
  void redirect_slot(uint64_t address, uint64_t target) {
    const uint64_t slot = file_.at_address(address, file_.word_size()).data() - file_.bytes.data();
    if (file_.word_at(slot) == image_.relocation_at(address)->target) file_.store_word(slot, target);
  }

  void rewrite(const RelocationTable& table, const std::map<uint64_t, uint64_t>& redirects) {
    const uint32_t relative = relative_info(image_.cpu);
    std::vector<RelocationEntry> entries;
    std::vector<uint64_t> dead_slots;
    bool is_redirected = false;
    for (RelocationEntry entry : read_entries(image_, table)) {
      if (const auto found = redirects.find(entry.address); found != redirects.end() && entry.addend) {
        entry.addend = found->second;
        is_redirected = true;
      }
      if (entry.info == relative && is_dead(entry.address, file_.word_size())) {
        dead_slots.push_back(entry.address);
      } else {
        entries.push_back(entry);
      }
    }
    const std::vector<uint8_t> bytes = write_entries(image_, table.packing, entries);
    if (!can_be_rewritten(image_, table) || bytes.size() > table.extent.size) {
      if (is_redirected)
        throw Error("the relocations that fill its kernel tables cannot be rewritten in place");
      return;
    }
    for (const uint64_t slot : dead_slots) zero(file_.at_address(slot, file_.word_size()));
    std::ranges::copy(bytes, file_.at_offset(table.extent.offset, bytes.size()).begin());
    shorten(table.extent, bytes.size());
    file_.set_tag(table.size_tag, bytes.size());
    const auto first_other =
        std::ranges::find_if(entries, [&](const auto& each) { return each.info != relative; });
    file_.set_tag(table.has_addends ? DT_RELACOUNT : DT_RELCOUNT, first_other - entries.begin());
    result_.spare = {table.extent.offset + bytes.size(), table.extent.size - bytes.size()};
  }

  // Each runs up to the next, and several functions may share one.
  void blank_exception_tables() {
    std::map<uint64_t, bool> is_needed;
    for (const UnwindRecord& record : image_.unwind_records) {
      if (record.exception_table != 0) is_needed[record.exception_table] |= !is_dead(record);
    }
    for (const Section& section : image_.sections) {
      if (!is_exception_section(section.name)) continue;
      const uint64_t end = section.address + section.file_size;
      for (auto table = is_needed.lower_bound(section.address);
           table != is_needed.end() && table->first < end; ++table) {
        const uint64_t next =
            std::next(table) == is_needed.end() ? end : std::min(end, std::next(table)->first);
        if (!table->second) zero(file_.at_address(table->first, next - table->first));
      }
    }
  }

  const Elf64_Phdr* segment(uint32_t type) const {
    const auto found = std::ranges::find(file_.segments, type, &Elf64_Phdr::p_type);
    return found == file_.segments.end() ? nullptr : &*found;
  }

  // Closes up a table of 8-byte entries, and gives its new size. `moved` adjusts one that moved back.
  template <typename Moved>
  uint64_t close_up(Extent table, Extent UnwindRecord::* entry, Moved moved) {
    std::vector<bool> is_dropped(table.size / 8);
    for (const UnwindRecord& record : image_.unwind_records) {
      const uint64_t index = ((record.*entry).offset - table.offset) / 8;
      if (index < is_dropped.size() && is_dead(record)) is_dropped[index] = true;
    }
    uint64_t kept = 0;
    for (uint64_t at = 0; at + 8 <= table.size; at += 8) {
      if (is_dropped[at / 8]) continue;
      file_.store(table.offset + kept, moved(load<uint64_t>(file_.bytes, table.offset + at), at - kept));
      kept += 8;
    }
    return kept;
  }

  // An entry's two words count from themselves, unless the second is a flag or a program.
  void drop_arm_unwind_entries() {
    const Elf64_Phdr* index = segment(PT_ARM_EXIDX);
    if (index == nullptr) return;
    const Extent table{index->p_offset, index->p_filesz};
    shorten(table, close_up(table, &UnwindRecord::record, [](uint64_t entry, uint64_t distance) {
              constexpr uint64_t cannot_unwind = 1, low_bits = 0x7fffffff;
              const uint64_t second = entry >> 32;
              const bool has_table = second != cannot_unwind && second <= low_bits;
              return ((entry + distance) & low_bits) | (has_table ? (second + distance) & low_bits : second)
                                                           << 32;
            }));
  }

  void drop_unwind_index_entries() {
    constexpr uint64_t header_size = 12, count_offset = 8;
    constexpr uint32_t usual_encodings = 0x3b031b01;
    const Elf64_Phdr* index = segment(PT_GNU_EH_FRAME);
    if (index == nullptr || index->p_filesz <= header_size) return;
    const Extent whole{index->p_offset, index->p_filesz};
    if (load<uint32_t>(file_.bytes, whole.offset) != usual_encodings)
      throw Error("its unwind index has an unusual encoding");
    const Extent table{whole.offset + header_size,
                       8 * uint64_t{load<uint32_t>(file_.bytes, whole.offset + count_offset)}};
    if (table.size > whole.size - header_size) throw Error("its unwind index is damaged");
    const uint64_t size =
        close_up(table, &UnwindRecord::index_entry, [](uint64_t entry, uint64_t) { return entry; });
    file_.store(whole.offset + count_offset, static_cast<uint32_t>(size / 8));
    shorten(whole, header_size + size);
  }

  // An unwinder may walk these from the start, so each run of dead records becomes one that covers no code.
  void blank_unwind_records() {
    constexpr uint64_t length_and_common = 8;
    std::vector<Extent> dead;
    for (const UnwindRecord& record : image_.unwind_records) {
      if (is_dead(record) && record.record.size > length_and_common) dead.push_back(record.record);
    }
    std::ranges::sort(dead, {}, &Extent::offset);
    for (auto record = dead.begin(); record != dead.end();) {
      Extent run = *record;
      for (++record; record != dead.end() && record->offset == run.offset + run.size; ++record)
        run.size += record->size;
      file_.store(run.offset, static_cast<uint32_t>(run.size - 4));
      zero(file_.at_offset(run.offset + length_and_common, run.size - length_and_common));
    }
  }

  const Image& image_;
  const PieceGraph& program_;
  const std::vector<bool>& is_live_;
  ElfEditor& file_;
  Blanked result_;
};

}  // namespace

Blanked blank(const Image& image, const PieceGraph& program, const std::vector<bool>& is_live,
              const Unregistration& edits, ElfEditor& file) {
  return Blanker(image, program, is_live, file).run(edits);
}

}  // namespace tare
