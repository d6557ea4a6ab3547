#include "slimmer/prune/roots.h"

#include <algorithm>

#include "analyzer/cpu/bit_patterns.h"
#include "analyzer/elf/relocation_formats.h"
#include "slimmer/prune/pieces.h"

namespace tare {
namespace {

// GCC's ARM code may reach a slot from the start of the GOT, which no reader follows.
bool is_built_by_gcc(const Image& image) {
  const auto comment = std::ranges::find(image.sections, ".comment", &Section::name);
  return comment == image.sections.end() ||
         as_text(image.bytes_of(*comment)).find("clang") == std::string_view::npos;
}

// A pointer that is not simply relative leads to an export, or to a function that the loader calls to fill
// it.
void add_resolvers(const Image& image, std::vector<Mention>& roots) {
  for (const RelocationTable& table : image.relocation_tables) {
    for (const RelocationEntry& entry : read_entries(image, table)) {
      if (entry.info == relative_info(image.cpu)) continue;
      if (const auto target = image.relocation_at(entry.address)->target) roots.push_back({0, *target});
    }
  }
}

// Unwind tables name personality routines, and exception tables the types that are caught: each by its
// distance to a pointer. All are kept, since they are few.
void add_exception_pointers(const Program& program, std::vector<Mention>& roots) {
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    const std::string& section = program.section_of(atom).name;
    const bool is_common_record = section == ".eh_frame" && program.atoms[atom].owner == no_atom;
    if (!is_common_record && !is_exception_section(section)) continue;
    const uint64_t start = program.address_of(atom);
    const Bytes bytes = program.bytes_of(atom);
    const uint64_t step = is_common_record ? 1 : 4;
    for (uint64_t at = (step - start % step) % step; at + 4 <= bytes.size(); at += step) {
      const uint64_t slot = start + at + load<int32_t>(bytes, at);
      const Relocation* pointer = program.image->relocation_at(slot);
      if (pointer != nullptr &&
          (is_common_record || !pointer->target || !program.is_code_at(*pointer->target)))
        roots.push_back({0, slot});
    }
  }
}

// On ARM, an exception table starts with the 31-bit distance to the routine itself, unless its top bit is
// set.
void add_arm_personalities(const Image& image, std::vector<Mention>& roots) {
  for (const UnwindRecord& record : image.unwind_records) {
    const Bytes table = record.exception_table != 0 ? image.bytes_at(record.exception_table) : Bytes();
    if (table.size() >= 4 && load<int32_t>(table, 0) >= 0)
      roots.push_back({0, record.exception_table + signed_field(load<uint32_t>(table, 0), 0, 31)});
  }
}

}  // namespace

std::vector<Mention> find_roots(const Program& program) {
  const Image& image = *program.image;
  std::vector<Mention> roots{{0, image.entry_point}};
  const auto add = [&](uint64_t address, uint64_t size) {
    roots.push_back({0, address, std::max<uint64_t>(size, 1)});
  };
  for (const Symbol& symbol : image.dynamic_symbols) {
    if (symbol.located) add(symbol.address, symbol.size);
  }
  for (const uint64_t address : image.init_functions) add(address, 1);
  const bool keeps_got = (image.cpu == Cpu::arm || image.cpu == Cpu::arm64) && is_built_by_gcc(image);
  for (const Section& section : image.sections) {
    if ((section.holds_code() && section.name != ".text") || (section.name == ".got" && keeps_got))
      add(section.address, section.memory_size);
  }
  add_resolvers(image, roots);
  add_exception_pointers(program, roots);
  if (image.cpu == Cpu::arm) add_arm_personalities(image, roots);
  return roots;
}

}  // namespace tare
