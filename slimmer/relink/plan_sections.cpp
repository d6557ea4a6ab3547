// A section may move only if tare knows everything that refers to it.
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/relink/output.h"

namespace tare {
namespace {

// Some other notes, such as Crashpad's, hold a distance to a variable.
bool is_loader_table(const Elf64_Shdr& section, std::string_view name) {
  constexpr uint32_t types[] = {SHT_DYNSYM,     SHT_STRTAB,      SHT_HASH, SHT_GNU_HASH, SHT_GNU_versym,
                                SHT_GNU_verdef, SHT_GNU_verneed, SHT_REL,  SHT_RELA};
  if (section.sh_type == SHT_NOTE)
    return name.starts_with(".note.gnu.") || is_one_of(name, {".note.android.ident", ".note.ABI-tag"});
  return std::ranges::count(types, section.sh_type) != 0 ||
         is_one_of(name, {".rel.dyn", ".rela.dyn", ".relr.dyn"});
}

bool is_plain_section(const Elf64_Shdr& section) {
  constexpr uint32_t types[] = {SHT_PROGBITS,   SHT_NOBITS,     SHT_NOTE,         SHT_DYNAMIC,
                                SHT_INIT_ARRAY, SHT_FINI_ARRAY, SHT_X86_64_UNWIND};
  return std::ranges::count(types, section.sh_type) != 0;
}

bool is_for_debuggers(const Elf64_Shdr& section, std::string_view name, bool moves_code) {
  constexpr uint32_t types[] = {SHT_SYMTAB, SHT_SYMTAB_SHNDX, SHT_STRTAB, SHT_REL, SHT_RELA};
  return std::ranges::count(types, section.sh_type) != 0 || name.starts_with(".debug") ||
         name.starts_with(".zdebug") || name == ".gdb_index" ||
         (moves_code && name.starts_with(".gnu_debug"));
}

// A packed or signed library keeps bytes where no header says so.
void refuse_hidden_content(const Link& link) {
  const ElfEditor& file = link.file;
  if (file.header.e_phoff != (file.word_size() == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)) ||
      link.image.segments.empty() || link.image.segments.front().offset != 0 ||
      !std::ranges::is_sorted(link.image.segments, {}, &Segment::address))
    throw Error("its program headers are not where a linker puts them");
  constexpr std::string_view fillers("\0\xcc\xd4\x90", 4);
  // A tool that strips may leave a scrap of the old symbols before the section headers.
  constexpr uint64_t largest_scrap = 64;
  for (const Section& section : link.image.sections) {
    if (section.offset + section.file_size == file.header.e_shoff && section.file_size <= largest_scrap)
      continue;
    if (is_one_of(section.name, {"[padding]", "[trailing bytes]"}) &&
        as_text(link.image.bytes_of(section)).find_first_not_of(fillers) != std::string_view::npos)
      throw Error("it has bytes at offset {:#x} that belong to no section", section.offset);
  }
}

// The address just past the end of some data is that data's.
void fix_what_is_referred_to(const Link& link, LayoutRequest& request) {
  const Program& program = link.program;
  const uint64_t header = link.image.segments.front().address;
  std::vector<std::pair<AddressRange, size_t>> tables = {{{header, header + link.file.headers_size()}, 0}};
  for (size_t i = 0; i < request.sections.size(); ++i) {
    const Elf64_Shdr& section = request.sections[i];
    if (request.placements[i] != Placement::movable || (section.sh_flags & SHF_EXECINSTR) != 0) continue;
    const uint32_t before = program.section_at(section.sh_addr - 1);
    const bool follows_data = before != no_atom && link.image.sections[before].role == SectionRole::data;
    tables.push_back({{section.sh_addr + (follows_data ? 1 : 0), section.sh_addr + section.sh_size}, i});
  }
  for (const Reference& each : program.references) {
    if (each.certainty != Certainty::sure || each.is_call() || each.is_jump() ||
        each.encoding == Encoding::low12)
      continue;
    for (const auto& [range, section] : tables) {
      if (!range.holds(each.target) || link.liveness.is_dead(each.site)) continue;
      request.placements[section] = Placement::fixed;
      request.keeps_header |= section == 0;
    }
  }
}

}  // namespace

LayoutRequest plan_sections(const Link& link, bool moves_code, bool strips) {
  refuse_hidden_content(link);
  const ElfEditor& file = link.file;
  LayoutRequest request{file.sections, std::vector(file.sections.size(), Placement::fixed)};
  for (size_t i = 1; i < file.sections.size(); ++i) {
    const Elf64_Shdr& section = file.sections[i];
    const std::string_view name = file.name_of(section);
    if ((section.sh_flags & SHF_ALLOC) == 0) {
      if (i == file.header.e_shstrndx) continue;
      if (strips && is_for_debuggers(section, name, moves_code)) request.placements[i] = Placement::absent;
      continue;
    }
    const bool is_table = is_loader_table(section, name);
    if (moves_code && !is_table && !is_plain_section(section))
      throw Error("its section {} is of an unknown kind", printable(name));
    const bool goes_with_code = (section.sh_flags & SHF_EXECINSTR) != 0 ||
                                is_one_of(name, {".eh_frame", ".eh_frame_hdr", ".gcc_except_table"});
    const Segment* segment = link.image.segment_at(section.sh_addr);
    if (section.sh_size != 0 && section.sh_type != SHT_NOBITS &&
        link.image.offset_of(section.sh_addr) != section.sh_offset)
      throw Error("its section {} is not where its segment says", printable(name));
    if (segment != nullptr && !segment->writable && (is_table || (moves_code && goes_with_code))) {
      request.placements[i] = Placement::movable;
    } else if (moves_code && section.sh_size != 0 && (section.sh_flags & SHF_EXECINSTR) != 0) {
      throw Error("its code is writable");
    }
  }
  fix_what_is_referred_to(link, request);
  return request;
}

}  // namespace tare
