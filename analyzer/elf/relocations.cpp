#include "analyzer/elf/relocations.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

#include "analyzer/elf/relocation_formats.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

namespace elf = llvm::ELF;

struct TableKind {
  const char* name;
  int64_t address_tag;
  int64_t size_tag;
  Packing packing;
  bool has_addends;
};

struct Types {
  uint32_t indirect_relative = 0;
  uint32_t absolute = 0;
};

Types types_of(Cpu cpu) {
  switch (cpu) {
    case Cpu::arm64: return {elf::R_AARCH64_IRELATIVE, elf::R_AARCH64_ABS64};
    case Cpu::x86_64: return {elf::R_X86_64_IRELATIVE, elf::R_X86_64_64};
    case Cpu::arm: return {elf::R_ARM_IRELATIVE, elf::R_ARM_ABS32};
    case Cpu::x86: return {elf::R_386_IRELATIVE, elf::R_386_32};
    case Cpu::other: break;
  }
  return {};
}

Relocation resolve(const Image& image, const RelocationEntry& entry, const Types& types) {
  const unsigned type_bits = image.pointer_size == 8 ? 32 : 8;
  const uint64_t type = entry.info & ((uint64_t{1} << type_bits) - 1);
  const auto addend = [&] {
    if (entry.addend) return *entry.addend;
    Reader slot(image.bytes_at(entry.address));
    if (slot.at_end()) return uint64_t{0};
    return image.pointer_size == 8 ? slot.read<uint64_t>() : slot.read<uint32_t>();
  };
  Relocation relocation{.address = entry.address, .symbol = static_cast<uint32_t>(entry.info >> type_bits)};
  if (relocation.symbol >= image.dynamic_symbols.size()) relocation.symbol = 0;
  if (type == 0) return relocation;
  if (type == relative_info(image.cpu) || type == types.indirect_relative) {
    relocation.target = addend();
    relocation.calls_resolver = type == types.indirect_relative;
  } else if (relocation.symbol != 0 && image.dynamic_symbols[relocation.symbol].located) {
    relocation.target =
        image.dynamic_symbols[relocation.symbol].pointer() + (type == types.absolute ? addend() : 0);
  }
  return relocation;
}

void read_table(Image& image, const RelocationTable& table) {
  const Types types = types_of(image.cpu);
  const std::vector<RelocationEntry> entries = read_entries(image, table);
  const auto share = [&](uint64_t index) {
    return table.extent.offset + table.extent.size * index / entries.size();
  };
  image.relocation_tables.push_back(table);
  image.relocations.reserve(image.relocations.size() + entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    Relocation relocation = resolve(image, entries[i], types);
    relocation.record = {share(i), share(i + 1) - share(i)};
    image.relocations.push_back(relocation);
  }
}

}  // namespace

std::vector<Section> read_relocations(Image& image, const LoaderView& loader) {
  const bool stubs_have_addends = loader.tag(elf::DT_PLTREL) == elf::DT_RELA;
  const TableKind kinds[] = {
      {".rela.dyn", elf::DT_RELA, elf::DT_RELASZ, Packing::plain, true},
      {".rel.dyn", elf::DT_REL, elf::DT_RELSZ, Packing::plain, false},
      {".rela.dyn", elf::DT_ANDROID_RELA, elf::DT_ANDROID_RELASZ, Packing::android, true},
      {".rel.dyn", elf::DT_ANDROID_REL, elf::DT_ANDROID_RELSZ, Packing::android, false},
      {".relr.dyn", elf::DT_RELR, elf::DT_RELRSZ, Packing::relative_bitmap, false},
      {".relr.dyn", elf::DT_ANDROID_RELR, elf::DT_ANDROID_RELRSZ, Packing::relative_bitmap, false},
      {stubs_have_addends ? ".rela.plt" : ".rel.plt", elf::DT_JMPREL, elf::DT_PLTRELSZ, Packing::plain,
       stubs_have_addends},
  };
  std::vector<Section> sections;
  for (const TableKind& kind : kinds) {
    if (loader.tag(kind.size_tag) == 0) continue;
    try {
      const uint64_t address = loader.tag(kind.address_tag);
      const Bytes table = slice(image.bytes_at(address), 0, loader.tag(kind.size_tag));
      const uint64_t offset = table.data() - image.file.bytes.data();
      sections.push_back({.name = kind.name, .offset = offset, .file_size = table.size()});
      read_table(image, {kind.packing, kind.has_addends, kind.size_tag, {offset, table.size()}});
    } catch (const Error& error) {
      image.damage.push_back(
          fmt::format("its relocation table {} is unreadable: {}", kind.name, error.what()));
    }
  }
  std::ranges::stable_sort(image.relocations, {}, &Relocation::address);
  return sections;
}

}  // namespace tare
