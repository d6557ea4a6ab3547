// Android's format is a stream of signed LEB128 differences, in groups that state shared fields once. RELR
// holds only relative relocations, as addresses and bitmaps. LLVM's decoders for the two want section
// headers, and put no bound on the count that a table claims; its encoders are inside lld.
#include "analyzer/elf/relocation_formats.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <tuple>

#include "analyzer/support/error.h"

namespace tare {
namespace {

namespace elf = llvm::ELF;

uint64_t read_word(Reader& reader, uint8_t size) {
  return size == 8 ? reader.read<uint64_t>() : reader.read<uint32_t>();
}

std::vector<RelocationEntry> decode_plain(Bytes table, uint8_t word, bool has_addends) {
  std::vector<RelocationEntry> entries(table.size() / (word * (has_addends ? 3 : 2)));
  Reader reader(table);
  for (RelocationEntry& entry : entries) {
    entry.address = read_word(reader, word);
    entry.info = read_word(reader, word);
    if (has_addends) entry.addend = read_word(reader, word);
  }
  return entries;
}

// Groups of relocations; a group states once whichever of the three fields its members share.
std::vector<RelocationEntry> decode_android(Bytes table, bool has_addends, uint64_t most) {
  Reader reader(table);
  if (as_text(reader.read_bytes(4)) != "APS2") throw Error("it does not start with APS2");
  const uint64_t count = reader.read_sleb128();
  if (count > most) throw Error("it claims {} relocations, more than the file has room for", count);
  std::vector<RelocationEntry> entries;
  uint64_t address = reader.read_sleb128();
  uint64_t addend = 0;
  while (entries.size() < count) {
    const uint64_t group_size = reader.read_sleb128();
    if (group_size > count - entries.size()) throw Error("a group is larger than the table");
    const uint64_t flags = reader.read_sleb128();
    const bool shares_step = (flags & elf::RELOCATION_GROUPED_BY_OFFSET_DELTA_FLAG) != 0;
    const bool shares_info = (flags & elf::RELOCATION_GROUPED_BY_INFO_FLAG) != 0;
    const bool shares_addend = (flags & elf::RELOCATION_GROUPED_BY_ADDEND_FLAG) != 0;
    const bool group_has_addends = (flags & elf::RELOCATION_GROUP_HAS_ADDEND_FLAG) != 0;
    const uint64_t step = shares_step ? reader.read_sleb128() : 0;
    uint64_t info = shares_info ? reader.read_sleb128() : 0;
    if (!group_has_addends) addend = 0;
    if (group_has_addends && shares_addend) addend += reader.read_sleb128();
    for (uint64_t i = 0; i < group_size; ++i) {
      address += shares_step ? step : reader.read_sleb128();
      if (!shares_info) info = reader.read_sleb128();
      if (group_has_addends && !shares_addend) addend += reader.read_sleb128();
      entries.push_back({address, info, has_addends ? std::optional(addend) : std::nullopt});
    }
  }
  return entries;
}

// An even word is a slot's address; an odd word is a bitmap of the slots that follow.
std::vector<RelocationEntry> decode_relative_bitmap(Bytes table, uint8_t word, uint64_t relative_type) {
  std::vector<RelocationEntry> entries;
  uint64_t next = 0;
  for (Reader reader(table); !reader.at_end();) {
    const uint64_t value = read_word(reader, word);
    if (value % 2 == 0) {
      entries.push_back({value, relative_type});
      next = value + word;
      continue;
    }
    for (unsigned bit = 1; bit < word * 8U; ++bit, next += word) {
      if ((value >> bit) % 2 != 0) entries.push_back({next, relative_type});
    }
  }
  return entries;
}

void append_word(std::vector<uint8_t>& bytes, uint64_t value, unsigned size) {
  for (unsigned i = 0; i < size; ++i) bytes.push_back(value >> (8 * i));
}

void append_relr(std::vector<uint8_t>& bytes, std::span<const RelocationEntry> entries, unsigned word) {
  const uint64_t reach = (8 * word - 1) * word;
  for (size_t i = 0; i < entries.size();) {
    append_word(bytes, entries[i].address, word);
    for (uint64_t base = entries[i++].address + word;; base += reach) {
      uint64_t bitmap = 0;
      for (; i < entries.size() && entries[i].address - base < reach; ++i)
        bitmap |= uint64_t{1} << (entries[i].address - base) / word;
      if (bitmap == 0) break;
      append_word(bytes, bitmap << 1 | 1, word);
    }
  }
}

class AndroidWriter {
 public:
  explicit AndroidWriter(std::vector<uint8_t>& bytes) : bytes_(bytes) {}

  void write(std::span<const RelocationEntry> relative, std::vector<RelocationEntry> others, unsigned word) {
    bytes_.insert(bytes_.end(), {'A', 'P', 'S', '2'});
    number(relative.size() + others.size());
    number(0);
    const std::vector<RelocationEntry> scattered = take_runs(
        relative, 8,
        [&](const RelocationEntry& a, const RelocationEntry& b) { return a.address + word == b.address; },
        {.step = word, .shares_info = true});
    group(scattered, {.shares_info = true});

    std::ranges::sort(others, {}, [](const RelocationEntry& entry) {
      return std::tie(entry.info, entry.addend, entry.address);
    });
    others = take_runs(others, 3,
                       [](const RelocationEntry& a, const RelocationEntry& b) {
                         return a.info == b.info && a.addend.value_or(0) == 0 && b.addend.value_or(0) == 0;
                       },
                       {.shares_info = true, .omits_addends = true});
    std::ranges::stable_sort(others, {}, &RelocationEntry::address);
    group(others, {});
  }

 private:
  struct Sharing {
    uint64_t step = 0;
    bool shares_info = false;
    bool omits_addends = false;
  };

  void number(int64_t value) {
    for (; value < -64 || value >= 64; value >>= 7) bytes_.push_back(0x80 | (value & 0x7f));
    bytes_.push_back(value & 0x7f);
  }

  void group(std::span<const RelocationEntry> entries, Sharing sharing) {
    if (entries.empty()) return;
    const bool has_addends = entries.front().addend && !sharing.omits_addends;
    number(entries.size());
    number((sharing.shares_info ? elf::RELOCATION_GROUPED_BY_INFO_FLAG : 0) |
           (sharing.step != 0 ? elf::RELOCATION_GROUPED_BY_OFFSET_DELTA_FLAG : 0) |
           (has_addends ? elf::RELOCATION_GROUP_HAS_ADDEND_FLAG : 0));
    if (sharing.step != 0) number(sharing.step);
    if (sharing.shares_info) number(entries.front().info);
    for (const RelocationEntry& entry : entries) {
      if (sharing.step == 0) number(entry.address - last_.address);
      if (!sharing.shares_info) number(entry.info);
      if (has_addends) number(entry.addend.value_or(0) - last_.addend.value_or(0));
      last_ = entry;
    }
  }

  // Writes each run that is long enough as a group, and returns the other entries.
  template <typename Continues>
  std::vector<RelocationEntry> take_runs(std::span<const RelocationEntry> entries, size_t shortest,
                                         Continues continues, Sharing sharing) {
    std::vector<RelocationEntry> rest;
    while (!entries.empty()) {
      size_t length = 1;
      while (length < entries.size() && continues(entries[length - 1], entries[length])) ++length;
      const std::span<const RelocationEntry> run = entries.first(length);
      entries = entries.subspan(length);
      if (length < shortest) {
        rest.insert(rest.end(), run.begin(), run.end());
        continue;
      }
      const size_t lead = sharing.step != 0 ? 1 : 0;  // a group of one leads to where the steps begin
      group(run.first(lead), {.shares_info = true});
      group(run.subspan(lead), sharing);
    }
    return rest;
  }

  std::vector<uint8_t>& bytes_;
  RelocationEntry last_;
};

}  // namespace

uint32_t relative_info(Cpu cpu) {
  switch (cpu) {
    case Cpu::arm64: return elf::R_AARCH64_RELATIVE;
    case Cpu::x86_64: return elf::R_X86_64_RELATIVE;
    case Cpu::arm: return elf::R_ARM_RELATIVE;
    case Cpu::x86: return elf::R_386_RELATIVE;
    case Cpu::other: break;
  }
  return 0;
}

std::vector<RelocationEntry> read_entries(const Image& image, const RelocationTable& table) {
  const Bytes bytes = slice(image.file.bytes, table.extent.offset, table.extent.size);
  const uint8_t word = image.pointer_size;
  if (table.packing == Packing::plain) return decode_plain(bytes, word, table.has_addends);
  if (table.packing == Packing::android)
    return decode_android(bytes, table.has_addends, image.file.bytes.size() / word);
  return decode_relative_bitmap(bytes, word, relative_info(image.cpu));
}

std::vector<uint8_t> write_entries(const Image& image, Packing packing,
                                   std::vector<RelocationEntry> entries) {
  const unsigned word = image.pointer_size;
  std::vector<uint8_t> bytes;
  if (packing == Packing::plain) {
    for (const RelocationEntry& entry : entries) {
      append_word(bytes, entry.address, word);
      append_word(bytes, entry.info, word);
      if (entry.addend) append_word(bytes, *entry.addend, word);
    }
    return bytes;
  }
  const auto others = std::ranges::stable_partition(
      entries, [&](const RelocationEntry& entry) { return entry.info == relative_info(image.cpu); });
  const std::span relative(entries.begin(), others.begin());
  std::ranges::stable_sort(relative, {}, &RelocationEntry::address);
  if (packing == Packing::relative_bitmap) {
    append_relr(bytes, relative, word);
  } else {
    AndroidWriter(bytes).write(relative, {others.begin(), others.end()}, word);
  }
  return bytes;
}

}  // namespace tare
