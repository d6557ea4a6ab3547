#pragma once

#include <llvm/BinaryFormat/ELF.h>

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/elf/image.h"

namespace tare {

using namespace llvm::ELF;

// A copy of an ELF file to change. Its headers are held in their 64-bit forms, and written by finish().
class ElfEditor {
 public:
  // Throws Error if the headers are not as linkers write them.
  explicit ElfEditor(const Image& image);

  std::vector<uint8_t> bytes;
  Elf64_Ehdr header{};
  std::vector<Elf64_Phdr> segments;
  std::vector<Elf64_Shdr> sections;

  uint64_t word_size() const { return image_.pointer_size; }

  uint64_t headers_size() const { return header.e_phoff + segments.size() * header.e_phentsize; }
  // Throws Error if there is none.
  const Elf64_Phdr& segment_of_type(uint32_t type) const;

  std::string_view name_of(const Elf64_Shdr& section) const {
    return c_string_at(as_bytes(names_), section.sh_name);
  }
  std::optional<size_t> find_section(std::string_view name) const;
  Elf64_Word add_section_name(std::string_view name);

  // Each throws Error unless the range is in the file. Addresses hold until the file is laid out anew.
  std::span<uint8_t> at_offset(uint64_t offset, uint64_t size);
  std::span<uint8_t> at_address(uint64_t address, uint64_t size);

  template <typename Value>
  void store(uint64_t offset, Value value) {
    std::memcpy(at_offset(offset, sizeof value).data(), &value, sizeof value);
  }
  uint64_t word_at(uint64_t offset) const;
  uint64_t word_at_address(uint64_t address) const;
  void store_word(uint64_t offset, uint64_t value);

  // Entries of the dynamic table. One that is absent reads as 0, and is not set.
  uint64_t tag(int64_t name) const;
  void set_tag(int64_t name, uint64_t value);
  std::vector<std::pair<int64_t, uint64_t>> tags() const;
  size_t room_for_tags() const;  // apart from the null that ends them

  // Shortens the section, and any segment, that is exactly the table at this offset. Zeroes the rest.
  void shorten(Extent table, uint64_t new_size);

  // Puts `note` in a section of this name, which is added if need be, and gives the whole file. An empty
  // name adds none.
  std::vector<uint8_t> finish(const std::string& section_name, std::string_view note) &&;

 private:
  template <typename Header, typename Segment, typename Section>
  void read_headers();
  template <typename Header, typename Segment, typename Section>
  void write_headers();
  std::optional<uint64_t> tag_offset(int64_t name) const;

  const Image& image_;
  std::string names_;  // of the sections
};

}  // namespace tare
