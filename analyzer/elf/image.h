#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include "analyzer/support/bytes.h"

namespace tare {

enum class Cpu { arm64, x86_64, arm, x86, other };

// A range of the file that the loader maps.
struct Segment {
  uint64_t offset = 0;
  uint64_t file_size = 0;
  uint64_t address = 0;
  uint64_t memory_size = 0;
  uint64_t alignment = 0;
  bool writable = false;
  bool executable = false;
};

enum class SectionRole {
  code,
  stubs,         // the PLT
  data,          // constants, variables, the GOT and exception tables
  initialisers,  // pointers to the functions that run at load and unload
  records,       // what describes the rest: headers, symbols, relocations, unwind tables, debug information
};

struct Section {
  std::string name;  // in brackets if the file names no section here, as in "[ELF header]"
  SectionRole role = SectionRole::records;
  uint64_t offset = 0;
  uint64_t file_size = 0;
  uint64_t address = 0;
  uint64_t memory_size = 0;  // 0 if it is not loaded
  bool variable = false;     // still writable once relocated
  bool is_compressed = false;

  bool holds_code() const { return role == SectionRole::code || role == SectionRole::stubs; }
  bool holds_exception_tables() const {
    return name.starts_with(".gcc_except_table") || name.starts_with(".ARM.extab");
  }
};

// Bytes of the file.
struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool holds(uint64_t address) const { return address >= start && address < end; }
  auto operator<=>(const AddressRange&) const = default;
};

struct Symbol {
  std::string_view name;  // points into Image::file, or into one of Image::name_sources
  uint64_t address = 0;
  uint64_t size = 0;
  bool located = false;  // it names an address of this file: not an import, a constant or a thread-local
  bool is_thumb = false;
  bool exported = false;
  bool imported = false;
  bool is_local = false;
  bool is_weak = false;
  bool is_source_file = false;   // it names the file that the local symbols after it came from
  bool is_thread_local = false;  // its address is an offset in each thread's block
  uint16_t version = 0;          // a key of Image::versions; below 2 if it has none
  Extent record;                 // its entry in the symbol table; empty if that is in another file

  uint64_t pointer() const { return address | (is_thumb ? 1 : 0); }
  // Names that start with '$' only mark where ARM code or data begins.
  bool names_a_place() const { return located && !name.empty() && !name.starts_with('$'); }
};

struct SymbolVersion {
  std::string_view name;
  std::string_view library;  // that is asked for it; empty for one that this file defines
};

// A pointer that the loader fills in.
struct Relocation {
  uint64_t address = 0;
  std::optional<uint64_t> target;  // none for an import or a thread-local
  uint32_t symbol = 0;             // index into Image::dynamic_symbols, or 0
  bool calls_resolver = false;     // the target is a function, which the loader asks for the pointer
  Extent record;                   // in a packed table, an even share of the table
};

enum class Packing { plain, android, relative_bitmap };

struct RelocationTable {
  Packing packing = Packing::plain;
  bool has_addends = false;
  int64_t size_tag = 0;  // the entry of the dynamic table that gives its size
  Extent extent;
};

// A function, as an unwind table bounds it. On 32-bit ARM, linkers merge the records of neighbours that
// unwind alike, so one may cover several.
struct UnwindRecord {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t exception_table = 0;  // its address, or 0
  Extent record;
  Extent index_entry;  // in .eh_frame_hdr
};

// An ELF file, with its byte order, word size and packed tables resolved.
struct Image {
  Blob file;
  Cpu cpu = Cpu::other;
  std::string abi;  // Android's name where it has one
  uint8_t pointer_size = 8;
  uint64_t entry_point = 0;
  uint64_t offset_table = 0;  // the GOT's address
  bool has_android_note = false;
  bool has_section_headers = false;
  bool has_text_relocations = false;
  bool has_only_gnu_hash = false;
  bool is_object =
      false;  // not yet linked: it has no segments, and its sections get addresses one after another
  std::string build_id;  // in hexadecimal; empty if it has none

  std::vector<Segment> segments;
  uint64_t relro_end = 0;  // the address at which what turns read-only after relocation ends
  // In file order, with no overlaps and no gaps: their file sizes sum to the file's.
  std::vector<Section> sections;

  std::string_view soname;
  std::vector<std::string_view> needed;
  std::map<uint16_t, SymbolVersion> versions;
  std::vector<uint64_t> init_functions;  // DT_INIT and DT_FINI
  std::vector<Symbol> dynamic_symbols;
  std::vector<Symbol> symbols;          // .symtab; empty once stripped
  std::vector<Relocation> relocations;  // sorted by address
  std::vector<RelocationTable> relocation_tables;
  std::vector<UnwindRecord> unwind_records;  // sorted by address, with no overlaps

  std::vector<Blob> name_sources;  // other files that `symbols` came from: see debug_files.h

  std::vector<std::string> damage;  // the parts that could not be read
  bool is_loadable = true;          // false if the damage is to what the loader needs

  // The file's bytes from `address` to the end of its segment; empty if there are none.
  Bytes bytes_at(uint64_t address) const;
  Bytes bytes_of(const Section& section) const {
    return file.bytes.subspan(section.offset, section.file_size);
  }
  // On 32-bit ARM, the lowest bit of a pointer to code only says that it is Thumb.
  uint64_t code_address(uint64_t pointer) const { return cpu == Cpu::arm ? pointer & ~uint64_t{1} : pointer; }
  const Segment* segment_at(uint64_t address) const;
  std::optional<uint64_t> offset_of(uint64_t address) const;
  const Relocation* relocation_at(uint64_t address) const;
  std::span<const Relocation> relocations_in(AddressRange range) const;
  const Symbol* find_export(std::string_view name) const;
};

// Throws Error if the headers are unreadable or the loaded part is cut short.
Image read_image(const Blob& file);

}  // namespace tare
