// The parts of a file that is written anew. Each first says how large it is, and is written once the layout
// has given everything an address.
#pragma once

#include <map>

#include "analyzer/elf/relocation_formats.h"
#include "slimmer/relink/layout.h"
#include "slimmer/relink/passes.h"

namespace tare {

struct Output : Layout {
  std::vector<uint8_t> bytes;

  std::span<uint8_t> at(uint64_t address, uint64_t size) {
    const uint64_t offset = offset_of(address);
    slice(bytes, offset, size);
    return std::span(bytes).subspan(offset, size);
  }
  template <typename Value>
  void store(uint64_t address, Value value, uint64_t size = sizeof(Value)) {
    std::memcpy(at(address, size).data(), &value, size);
  }
};

// Says which sections are the loader's tables that nothing else refers to, and which are stripped. Throws
// Error if the file holds anything that its headers do not account for.
LayoutRequest plan_sections(const Link& link, bool moves_code, bool strips);

// The live code, from an address that divides by CodeBlock::page_size.
struct CodeLayout {
  std::vector<AddressMap::Run> runs;  // per block
  uint64_t trap = 0;
  uint64_t size = 0;
};

CodeLayout lay_out_code(const Link& link, const MovableCode& code);
void write_code(const Link& link, const CodeMove& move, AddressRange place, Output& output);
// Adds the cases to move.from_data.
void write_jump_tables(const Link& link, CodeMove& move, Output& output);

// .eh_frame, its index and the exception tables, with the records of live code alone.
class UnwindWriter {
 public:
  // Sets their sizes in `request`.
  UnwindWriter(const Link& link, const MovableCode& code, LayoutRequest& request);
  void write(const CodeMove& move, Output& output) const;

  std::vector<size_t> small_sections() const;  // those that may lie apart from .eh_frame

 private:
  struct Distance {
    uint64_t offset;
    uint8_t size;
    uint64_t target;  // its old address
  };
  struct Table {
    std::optional<size_t> section;
    std::vector<uint8_t> bytes;
    std::vector<Distance> distances;
  };

  void keep_frame_records(const Link& link, const MovableCode& code, std::map<uint64_t, bool>& tables);
  void keep_exception_tables(const Link& link, const std::map<uint64_t, bool>& tables);

  Table frames_;
  Table exceptions_;
  std::optional<size_t> index_section_;
  std::vector<std::pair<uint64_t, uint64_t>> functions_;  // the old address, and the record's new offset
  AddressMap exception_offsets_;
};

// The dynamic symbols, with their names, versions and hash tables, but for the exports that were dropped.
class SymbolWriter {
 public:
  // Sets their sizes in `request`.
  SymbolWriter(const Link& link, LayoutRequest& request);
  // `move` is null if the code stays. `indices` are the sections' new ones.
  void write(const CodeMove* move, std::span<const uint32_t> indices, Output& output) const;

  // 0 for one that is gone, which only dead slots named.
  uint32_t new_index(uint32_t symbol) const { return new_indices_.at(symbol); }
  uint64_t new_tag_value(int64_t tag, uint64_t value) const;

 private:
  void rebuild_tables(const std::vector<bool>& is_gone);
  std::vector<uint8_t>* table_of_type(uint32_t type);
  uint32_t add_name(uint64_t old_offset);
  void rename_versions();
  void sort_and_hash(std::vector<uint8_t>& table);
  void write_old_hashes(std::vector<uint8_t>& table) const;

  const Link& link_;
  size_t section_ = 0;                             // of the symbols
  std::vector<uint32_t> order_;                    // the old indices of those that stay
  std::vector<uint32_t> new_indices_;              // per old one
  std::map<uint64_t, uint32_t> name_offsets_;      // by the old; empty if no symbol is gone
  std::map<size_t, std::vector<uint8_t>> tables_;  // those that are written anew, by section
};

// The relocations of the live slots, in the smallest format that options.min_sdk loads, and the dynamic
// table.
class RelocationWriter {
 public:
  // It may add a section to `request`, whose name is then added_section_name.
  RelocationWriter(const Link& link, const SymbolWriter& symbols, LayoutRequest& request);
  static constexpr const char* added_section_name = ".relr.dyn";

  // `move` is null if the code stays. Gives false if a table outgrew its size in `request`, and raises that.
  bool encode(const CodeMove* move, LayoutRequest& request);
  void write(const CodeMove* move, Output& output) const;

  // To move.from_data. Throws Error if one is of a kind that may hide an address of code.
  void add_pointers(CodeMove& move) const;

 private:
  struct Table {
    RelocationTable old;
    Packing packing;
    size_t section;
    std::vector<RelocationEntry> entries;  // with their old targets; those of a bitmap have addends here
    std::vector<uint8_t> bytes;
  };

  void pack(LayoutRequest& request);
  bool holds_address(const RelocationEntry& entry) const;
  void write_dynamic_table(const CodeMove* move, Output& output) const;

  const Link& link_;
  const SymbolWriter& symbols_;
  std::vector<Table> tables_;
  std::vector<std::pair<int64_t, uint64_t>> tags_;
  std::vector<uint64_t> dead_slots_;
};

}  // namespace tare
