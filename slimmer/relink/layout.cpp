// Data keeps its addresses, so in each segment the other sections close up on it from both sides. The first
// segment may then start above address 0, as it did after Android's own relocation packer. The code is never
// split: Android's unwinder takes one load bias for the whole library, and before Android 11 it also wants
// the code and its tables in the segment that the linker gave them.
#include "slimmer/relink/layout.h"

#include <algorithm>

namespace tare {
namespace {

bool takes_addresses(const Elf64_Shdr& section) {
  const bool is_thread_template = section.sh_type == SHT_NOBITS && (section.sh_flags & SHF_TLS) != 0;
  return (section.sh_flags & SHF_ALLOC) != 0 && !is_thread_template;
}

uint64_t end_of(const Elf64_Phdr& segment) {
  return segment.p_vaddr + segment.p_memsz;
}

class Placer {
 public:
  Placer(const ElfEditor& file, const LayoutRequest& request)
      : file_(file), request_(request), page_(request.page_size), layout_{request.sections} {}

  std::optional<Layout> run() && {
    for (const Elf64_Phdr& segment : file_.segments) {
      if (segment.p_type == PT_LOAD && !place_around_gap(segment)) return std::nullopt;
    }
    assign_offsets();
    for (Elf64_Phdr segment : file_.segments) {
      if (segment.p_type == PT_LOAD) {
        layout_.segments.insert(layout_.segments.end(), loads_.begin(), loads_.end());
        loads_.clear();
      } else if (follow_sections(segment)) {
        layout_.segments.push_back(segment);
      }
    }
    for (Elf64_Phdr& segment : layout_.segments) {
      if (segment.p_type == PT_PHDR)
        segment.p_filesz = segment.p_memsz = layout_.segments.size() * file_.header.e_phentsize;
      if (segment.p_type != PT_LOAD && segment.p_memsz != 0)
        segment.p_offset = layout_.offset_of(segment.p_vaddr);
      segment.p_paddr = segment.p_vaddr;
    }
    place_in_file();
    return std::move(layout_);
  }

 private:
  bool is_fixed(size_t section) const { return request_.placements[section] == Placement::fixed; }

  std::vector<size_t> sections_of(const Elf64_Phdr& segment) const {
    std::vector<size_t> members;
    for (size_t i = 0; i < request_.sections.size(); ++i) {
      const Elf64_Shdr& section = request_.sections[i];
      if (takes_addresses(section) && request_.placements[i] != Placement::absent &&
          section.sh_addr - segment.p_vaddr < segment.p_memsz)
        members.push_back(i);
    }
    std::ranges::stable_sort(members, {}, [&](size_t i) { return request_.sections[i].sh_addr; });
    return members;
  }

  // As high as it can be. Nothing if what precedes its first fixed section has no room.
  std::optional<uint64_t> start_of(const Elf64_Phdr& old, std::span<const size_t> members,
                                   uint64_t header_size) const {
    const auto fixed = std::ranges::find_if(members, [&](size_t i) { return is_fixed(i); });
    if (header_size == 0 && fixed == members.begin()) return old.p_vaddr;
    if (header_size != 0 && (request_.keeps_header || fixed == members.end())) return old.p_vaddr;
    if (fixed == members.end()) {
      // In the file it follows the one before, and in memory it starts a page later.
      const uint64_t end = end_of(loads_.back());
      return align_up(end, page_) + end % page_;
    }
    uint64_t start = request_.sections[*fixed].sh_addr;
    for (auto each = fixed; each != members.begin();) {
      const Elf64_Shdr& section = request_.sections[*--each];
      if (section.sh_size > start) return std::nullopt;
      start = align_down(start - section.sh_size, section.sh_addralign);
    }
    if (header_size > start) return std::nullopt;
    return header_size == 0 ? start : align_down(start - header_size, page_);
  }

  bool has_gap() const { return request_.gap.start != request_.gap.end; }

  bool place_around_gap(const Elf64_Phdr& segment) {
    if (!has_gap() || request_.gap.start - segment.p_vaddr >= segment.p_memsz) return place(segment);
    Elf64_Phdr first = segment, second = segment;
    first.p_memsz = request_.gap.start + 1 - segment.p_vaddr;
    second.p_vaddr = request_.gap.end;
    second.p_memsz = end_of(segment) - second.p_vaddr;
    second.p_flags = PF_R;
    return place(first) && place(second);
  }

  bool place(Elf64_Phdr segment) {
    const std::vector<size_t> members = sections_of(segment);
    const uint64_t header_size =
        loads_.empty() ? file_.headers_size() + (has_gap() ? file_.header.e_phentsize : 0) : 0;
    const auto start = start_of(segment, members, header_size);
    if (!start || (header_size != 0 && *start % page_ != 0)) return false;
    uint64_t next = *start + header_size;
    for (const size_t index : members) {
      Elf64_Shdr& section = layout_.sections[index];
      if (!is_fixed(index)) section.sh_addr = align_up(next, section.sh_addralign);
      if (section.sh_addr < next) return false;
      next = section.sh_addr + section.sh_size;
    }
    const bool keeps_end = members.empty()
                               ? header_size == 0
                               : is_fixed(members.back()) && (!has_gap() || (segment.p_flags & PF_W) != 0);
    segment.p_filesz = (keeps_end ? segment.p_vaddr + segment.p_filesz : next) - *start;
    segment.p_memsz = (keeps_end ? end_of(segment) : next) - *start;
    segment.p_vaddr = *start;
    segment.p_align = page_;
    return append(segment);
  }

  // Segments that share a page become one.
  bool append(const Elf64_Phdr& segment) {
    if (loads_.empty() || align_down(segment.p_vaddr, page_) >= end_of(loads_.back())) {
      loads_.push_back(segment);
      return true;
    }
    Elf64_Phdr& last = loads_.back();
    if (last.p_flags != segment.p_flags || segment.p_vaddr < end_of(last)) return false;
    if (segment.p_filesz != 0) last.p_filesz = segment.p_vaddr + segment.p_filesz - last.p_vaddr;
    last.p_memsz = end_of(segment) - last.p_vaddr;
    return true;
  }

  void assign_offsets() {
    for (Elf64_Phdr& segment : loads_) {
      uint64_t& end = layout_.file_size;
      segment.p_offset = end + (segment.p_vaddr % page_ + page_ - end % page_) % page_;
      end = segment.p_offset + segment.p_filesz;
    }
    header_address_ = loads_.front().p_vaddr;
  }

  // The loader protects whole pages, so one that a variable shares has to stay writable.
  bool fit_to_pages(Elf64_Phdr& relro) const {
    const auto has_variable = [&](uint64_t start, uint64_t end) {
      return start < end && std::ranges::any_of(
                                layout_.sections,
                                [&](const Elf64_Shdr& section) {
                                  return takes_addresses(section) && (section.sh_flags & SHF_WRITE) != 0 &&
                                         section.sh_addr < end && section.sh_addr + section.sh_size > start;
                                });
    };
    uint64_t start = relro.p_vaddr;
    uint64_t end = end_of(relro);
    if (has_variable(align_down(start, page_), start)) start = align_up(start, page_);
    if (has_variable(end, align_up(end, page_))) end = align_down(end, page_);
    if (end <= start) return false;
    relro.p_vaddr = start;
    relro.p_memsz = end - start;
    relro.p_filesz = std::min(relro.p_filesz, relro.p_memsz);
    return true;
  }

  // False if nothing is left of it.
  bool follow_sections(Elf64_Phdr& segment) const {
    if (segment.p_type == PT_GNU_RELRO) return fit_to_pages(segment);
    if (segment.p_type == PT_PHDR) {
      segment.p_vaddr = header_address_ + file_.header.e_phoff;
      return true;
    }
    AddressRange range{UINT64_MAX, 0};
    for (size_t i = 0; i < file_.sections.size(); ++i) {
      const Elf64_Shdr& section = layout_.sections[i];
      if (!takes_addresses(section) || file_.sections[i].sh_addr - segment.p_vaddr >= segment.p_memsz)
        continue;
      if ((section.sh_flags & SHF_WRITE) != 0) return true;
      range = {std::min(range.start, section.sh_addr),
               std::max(range.end, section.sh_addr + section.sh_size)};
    }
    if (range.start >= range.end) return true;
    segment.p_vaddr = range.start;
    segment.p_filesz = segment.p_memsz = range.end - range.start;
    return true;
  }

  void place_in_file() {
    for (size_t i = 1; i < layout_.sections.size(); ++i) {
      Elf64_Shdr& section = layout_.sections[i];
      if (request_.placements[i] == Placement::absent) continue;
      if ((section.sh_flags & SHF_ALLOC) != 0) {
        section.sh_offset = layout_.offset_of(section.sh_addr);
      } else {
        section.sh_offset = align_up(layout_.file_size, std::min(section.sh_addralign, page_));
        layout_.file_size = section.sh_offset + (section.sh_type == SHT_NOBITS ? 0 : section.sh_size);
      }
    }
  }

  const ElfEditor& file_;
  const LayoutRequest& request_;
  uint64_t page_;
  Layout layout_;
  std::vector<Elf64_Phdr> loads_;
  uint64_t header_address_ = 0;
};

}  // namespace

uint64_t Layout::offset_of(uint64_t address) const {
  uint64_t offset = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD && segment.p_vaddr <= address)
      offset = segment.p_offset + std::min(address - segment.p_vaddr, segment.p_filesz);
  }
  return offset;
}

std::optional<Layout> lay_out(const ElfEditor& file, const LayoutRequest& request) {
  return Placer(file, request).run();
}

}  // namespace tare
