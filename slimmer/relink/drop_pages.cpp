// A load segment is split around each run, and the rest of the file moves up. Android's loader (ElfReader, in
// bionic's linker/linker_phdr.cpp) reserves the whole address range with no rights and maps each segment into
// it, so a dropped page faults. It also asks that
//   - a segment's offset and address agree within a page: so only whole 16 KB pages go;
//   - the program headers lie in a loaded segment: so the longer table goes where dead relocations were,
//     before any dropped page, where offsets still equal addresses;
//   - the section headers describe .dynamic and its strings at their true offsets: so all are kept up to
//     date.
// Code sections are split too, so that `strip` and debuggers still find each byte where its header says.
#include <algorithm>

#include "slimmer/relink/passes.h"

namespace tare {
namespace {

constexpr uint64_t smallest_page = 16 << 10;
// Each costs a mapping, and a step in every search for unwind tables.
constexpr uint64_t most_holes = 64;

uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

bool is_inside(Extent part, uint64_t offset, uint64_t size) {
  return part.offset > offset && part.offset + part.size < offset + size;
}

// The longest runs of whole pages, last first.
std::vector<Extent> choose_holes(const Link& link, uint64_t most) {
  const ElfEditor& file = link.file;
  uint64_t page = smallest_page;
  for (const Elf64_Phdr& segment : file.segments) {
    if (segment.p_type == PT_LOAD) page = std::max(page, segment.p_align);
  }
  std::vector<Extent> holes;
  for (const Extent& run : link.dead_code) {
    const uint64_t start = round_up(run.offset, page);
    const uint64_t end = (run.offset + run.size) / page * page;
    const Extent hole{start, end - start};
    const auto holds_it = [&](const Elf64_Shdr& section) {
      return (section.sh_flags & SHF_EXECINSTR) != 0 && is_inside(hole, section.sh_offset, section.sh_size);
    };
    if (end > start && start > link.spare.offset && std::ranges::any_of(file.sections, holds_it))
      holes.push_back(hole);
  }
  std::ranges::stable_sort(holes, std::greater(), &Extent::size);
  holes.resize(std::min<uint64_t>(holes.size(), most));
  std::ranges::sort(holes, std::greater(), &Extent::offset);
  return holes;
}

void split_segment(std::vector<Elf64_Phdr>& segments, Extent hole) {
  const auto first = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && is_inside(hole, segment.p_offset, segment.p_filesz);
  });
  Elf64_Phdr second = *first;
  const uint64_t skipped = hole.offset + hole.size - first->p_offset;
  second.p_offset += skipped, second.p_vaddr += skipped, second.p_paddr += skipped;
  second.p_filesz -= skipped, second.p_memsz -= skipped;
  first->p_filesz = first->p_memsz = hole.offset - first->p_offset;
  segments.insert(std::next(first), second);
}

// The second half goes last, so that no section's index changes.
void split_section(std::vector<Elf64_Shdr>& sections, Extent hole) {
  const auto first = std::ranges::find_if(sections, [&](const Elf64_Shdr& section) {
    return section.sh_type != SHT_NOBITS && is_inside(hole, section.sh_offset, section.sh_size);
  });
  Elf64_Shdr second = *first;
  const uint64_t skipped = hole.offset + hole.size - first->sh_offset;
  second.sh_offset += skipped, second.sh_addr += skipped, second.sh_size -= skipped;
  first->sh_size = hole.offset - first->sh_offset;
  sections.push_back(second);
}

}  // namespace

uint64_t drop_dead_pages(Link& link) {
  ElfEditor& file = link.file;
  const uint64_t table = round_up(link.spare.offset, 8);
  const uint64_t room = link.spare.size < 8 ? 0 : (link.spare.size - 8) / file.header.e_phentsize;
  const auto first = std::ranges::find(file.segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  if (room <= file.segments.size() || first == file.segments.end() || first->p_offset != 0 ||
      !is_inside({table, link.spare.size - 8}, 0, first->p_filesz + 1)) {
    return 0;
  }
  const uint64_t address = first->p_vaddr + table;
  const std::vector<Extent> holes = choose_holes(link, std::min(most_holes, room - file.segments.size()));
  if (holes.empty()) return 0;

  std::ranges::fill(file.at_offset(file.header.e_phoff, file.segments.size() * file.header.e_phentsize), 0);
  uint64_t dropped = 0;
  for (const Extent& hole : holes) {
    split_segment(file.segments, hole);
    split_section(file.sections, hole);
    const auto move_up = [&](uint64_t& offset) {
      offset -= offset >= hole.offset + hole.size ? hole.size : 0;
    };
    for (Elf64_Phdr& segment : file.segments) move_up(segment.p_offset);
    for (Elf64_Shdr& section : file.sections) move_up(section.sh_offset);
    move_up(file.header.e_shoff);
    const auto start = file.bytes.begin() + static_cast<ptrdiff_t>(hole.offset);
    file.bytes.erase(start, start + static_cast<ptrdiff_t>(hole.size));
    dropped += hole.size;
  }
  file.header.e_phoff = table;
  for (Elf64_Phdr& segment : file.segments) {
    if (segment.p_type != PT_PHDR) continue;
    segment.p_offset = table;
    segment.p_vaddr = segment.p_paddr = address;
    segment.p_filesz = segment.p_memsz = file.segments.size() * file.header.e_phentsize;
  }
  return dropped;
}

}  // namespace tare
