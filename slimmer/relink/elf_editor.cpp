#include "slimmer/relink/elf_editor.h"

#include <algorithm>

#include "analyzer/support/error.h"

namespace tare {
namespace {

// Each copies a header into its form for the other word size, or the same.
template <typename To, typename From>
To convert_segment(const From& from) {
  To to{};
  to.p_type = from.p_type, to.p_flags = from.p_flags, to.p_align = from.p_align;
  to.p_offset = from.p_offset, to.p_vaddr = from.p_vaddr, to.p_paddr = from.p_paddr;
  to.p_filesz = from.p_filesz, to.p_memsz = from.p_memsz;
  return to;
}

template <typename To, typename From>
To convert_section(const From& from) {
  To to{};
  to.sh_name = from.sh_name, to.sh_type = from.sh_type, to.sh_flags = from.sh_flags;
  to.sh_addr = from.sh_addr, to.sh_offset = from.sh_offset, to.sh_size = from.sh_size;
  to.sh_link = from.sh_link, to.sh_info = from.sh_info;
  to.sh_addralign = from.sh_addralign, to.sh_entsize = from.sh_entsize;
  return to;
}

template <typename To, typename From>
void copy_tables(To& to, const From& from) {
  to.e_phoff = from.e_phoff, to.e_phnum = from.e_phnum, to.e_phentsize = from.e_phentsize;
  to.e_shoff = from.e_shoff, to.e_shnum = from.e_shnum, to.e_shentsize = from.e_shentsize;
  to.e_shstrndx = from.e_shstrndx;
}

}  // namespace

template <typename Header, typename Segment, typename Section>
void ElfEditor::read_headers() {
  copy_tables(header, load<Header>(bytes, 0));
  if (header.e_phentsize != sizeof(Segment) || header.e_shentsize != sizeof(Section) ||
      header.e_shstrndx == 0 || header.e_shstrndx >= header.e_shnum) {
    throw Error("its section or program headers are not as a linker writes them");
  }
  for (uint64_t i = 0; i < header.e_phnum; ++i)
    segments.push_back(
        convert_segment<Elf64_Phdr>(load<Segment>(bytes, header.e_phoff + i * sizeof(Segment))));
  for (uint64_t i = 0; i < header.e_shnum; ++i)
    sections.push_back(
        convert_section<Elf64_Shdr>(load<Section>(bytes, header.e_shoff + i * sizeof(Section))));
}

template <typename Header, typename Segment, typename Section>
void ElfEditor::write_headers() {
  header.e_phnum = segments.size();
  header.e_shnum = sections.size();
  header.e_shoff = (bytes.size() + 7) / 8 * 8;
  bytes.resize(header.e_shoff + sections.size() * sizeof(Section));
  auto own = load<Header>(bytes, 0);
  copy_tables(own, header);
  store(0, own);
  for (size_t i = 0; i < segments.size(); ++i)
    store(header.e_phoff + i * sizeof(Segment), convert_segment<Segment>(segments[i]));
  for (size_t i = 0; i < sections.size(); ++i)
    store(header.e_shoff + i * sizeof(Section), convert_section<Section>(sections[i]));
}

ElfEditor::ElfEditor(const Image& image)
    : bytes(image.file.bytes.begin(), image.file.bytes.end()), image_(image) {
  if (word_size() == 8) {
    read_headers<Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr>();
  } else {
    read_headers<Elf32_Ehdr, Elf32_Phdr, Elf32_Shdr>();
  }
  names_ = as_text(at_offset(sections[header.e_shstrndx].sh_offset, sections[header.e_shstrndx].sh_size));
}

const Elf64_Phdr& ElfEditor::segment_of_type(uint32_t type) const {
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  if (found == segments.end()) throw Error("it has no segment of type {}", type);
  return *found;
}

std::optional<size_t> ElfEditor::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, [&](const Elf64_Shdr& each) { return name_of(each); });
  return found == sections.end() ? std::nullopt : std::optional<size_t>(found - sections.begin());
}

Elf64_Word ElfEditor::add_section_name(std::string_view name) {
  names_.append(name).push_back('\0');
  return names_.size() - name.size() - 1;
}

std::span<uint8_t> ElfEditor::at_offset(uint64_t offset, uint64_t size) {
  slice(bytes, offset, size);
  return std::span(bytes).subspan(offset, size);
}

std::span<uint8_t> ElfEditor::at_address(uint64_t address, uint64_t size) {
  if (image_.bytes_at(address).size() < std::max<uint64_t>(size, 1))
    throw Error("it has no bytes at {:#x}", address);
  return at_offset(*image_.offset_of(address), size);
}

uint64_t ElfEditor::word_at(uint64_t offset) const {
  return word_size() == 8 ? load<uint64_t>(bytes, offset) : load<uint32_t>(bytes, offset);
}

uint64_t ElfEditor::word_at_address(uint64_t address) const {
  if (image_.bytes_at(address).size() < word_size()) throw Error("it has no bytes at {:#x}", address);
  return word_at(*image_.offset_of(address));
}

void ElfEditor::store_word(uint64_t offset, uint64_t value) {
  std::memcpy(at_offset(offset, word_size()).data(), &value, word_size());
}

std::optional<uint64_t> ElfEditor::tag_offset(int64_t name) const {
  const auto table = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  for (uint64_t at = 0; table != segments.end() && at < table->p_filesz; at += 2 * word_size()) {
    const uint64_t found = word_at(table->p_offset + at);
    if (found == DT_NULL) break;
    if (found == static_cast<uint64_t>(name)) return table->p_offset + at + word_size();
  }
  return std::nullopt;
}

uint64_t ElfEditor::tag(int64_t name) const {
  const auto offset = tag_offset(name);
  return offset ? word_at(*offset) : 0;
}

void ElfEditor::set_tag(int64_t name, uint64_t value) {
  if (const auto offset = tag_offset(name)) store_word(*offset, value);
}

std::vector<std::pair<int64_t, uint64_t>> ElfEditor::tags() const {
  std::vector<std::pair<int64_t, uint64_t>> all;
  for (uint64_t at = segment_of_type(PT_DYNAMIC).p_offset; word_at(at) != DT_NULL; at += 2 * word_size()) {
    if (all.size() == room_for_tags()) throw Error("its dynamic table has no end");
    all.emplace_back(word_at(at), word_at(at + word_size()));
  }
  return all;
}

size_t ElfEditor::room_for_tags() const {
  const Elf64_Phdr& table = segment_of_type(PT_DYNAMIC);
  return slice(bytes, table.p_offset, std::max(table.p_filesz, 2 * word_size())).size() / (2 * word_size()) -
         1;
}

void ElfEditor::shorten(Extent table, uint64_t new_size) {
  std::ranges::fill(at_offset(table.offset + new_size, table.size - new_size), 0);
  for (Elf64_Shdr& section : sections) {
    if (section.sh_offset == table.offset && section.sh_size == table.size && section.sh_type != SHT_NOBITS)
      section.sh_size = new_size;
  }
  for (Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD && segment.p_offset == table.offset && segment.p_filesz == table.size)
      segment.p_filesz = segment.p_memsz = new_size;
  }
}

std::vector<uint8_t> ElfEditor::finish(const std::string& section_name, std::string_view note) && {
  std::optional<size_t> own = section_name.empty() ? std::nullopt : find_section(section_name);
  if (!own && !section_name.empty()) {
    own = sections.size();
    sections.push_back({.sh_name = add_section_name(section_name), .sh_type = SHT_NOTE, .sh_addralign = 4});
  }

  // The old names, note and section headers go, if they end the file.
  uint64_t end = 0;
  for (size_t i = 0; i < sections.size(); ++i) {
    if (i != own && i != header.e_shstrndx && sections[i].sh_type != SHT_NOBITS)
      end = std::max(end, sections[i].sh_offset + sections[i].sh_size);
  }
  for (const Elf64_Phdr& segment : segments) end = std::max(end, segment.p_offset + segment.p_filesz);
  if (header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize == bytes.size())
    bytes.resize(std::min<uint64_t>(end, bytes.size()));
  const auto append = [&](Elf64_Shdr& section, std::string_view content) {
    bytes.resize((bytes.size() + 3) / 4 * 4);
    section.sh_offset = bytes.size();
    section.sh_size = content.size();
    bytes.insert(bytes.end(), content.begin(), content.end());
  };
  if (own) append(sections[*own], note);
  append(sections[header.e_shstrndx], names_);
  if (word_size() == 8) {
    write_headers<Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr>();
  } else {
    write_headers<Elf32_Ehdr, Elf32_Phdr, Elf32_Shdr>();
  }
  return std::move(bytes);
}

}  // namespace tare
