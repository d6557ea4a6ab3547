#include "analyzer/elf/symbols.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/SwapByteOrder.h>

#include <llvm/Object/ELFTypes.h>
#include <algorithm>
#include "analyzer/support/error.h"

namespace tare {
namespace {

namespace elf = llvm::ELF;

std::optional<uint64_t> base_of(const SymbolSections& sections, uint32_t section, size_t symbol) {
  if (section == elf::SHN_UNDEF || section == elf::SHN_ABS || section == elf::SHN_COMMON) return std::nullopt;
  if (sections.bases.empty()) return 0;
  if (section == elf::SHN_XINDEX) section = load<uint32_t>(sections.large_indices, 4 * symbol);
  return section < sections.bases.size() ? sections.bases[section] : 0;
}

template <typename Entry>
std::vector<Symbol> read_entries(const Image& image, Bytes table, Bytes names,
                                 const SymbolSections& sections) {
  std::vector<Symbol> symbols(table.size() / sizeof(Entry));
  for (size_t i = 0; i < symbols.size(); ++i) {
    auto entry = load<Entry>(table, i * sizeof(Entry));
    if (is_big_endian(image)) {
      const auto swap = [](auto&... fields) { (llvm::sys::swapByteOrder(fields), ...); };
      swap(entry.st_name, entry.st_shndx, entry.st_value, entry.st_size);
    }
    const bool is_defined = entry.st_shndx != elf::SHN_UNDEF;
    const std::optional<uint64_t> base = base_of(sections, entry.st_shndx, i);

    Symbol& symbol = symbols[i];
    symbol.name = c_string_at(names, entry.st_name);
    symbol.is_thumb = image.cpu == Cpu::arm && entry.getType() == elf::STT_FUNC && entry.st_value % 2 != 0;
    symbol.address = base.value_or(0) + (symbol.is_thumb ? entry.st_value & ~1U : entry.st_value);
    symbol.size = entry.st_size;
    symbol.is_local = entry.getBinding() == elf::STB_LOCAL;
    symbol.is_weak = entry.getBinding() == elf::STB_WEAK;
    symbol.is_source_file = entry.getType() == elf::STT_FILE;
    symbol.is_thread_local = is_defined && entry.getType() == elf::STT_TLS;
    symbol.located = base && !symbol.is_thread_local;
    symbol.exported = is_defined && !symbol.is_local && entry.st_shndx != elf::SHN_ABS;
    symbol.imported = !is_defined && !symbol.name.empty();
    symbol.record = {table.data() - image.file.bytes.data() + i * sizeof(Entry), sizeof(Entry)};
  }
  return symbols;
}

// The table ends with the chain that starts last; a chain's final word is odd.
uint64_t count_from_gnu_hash(Bytes hash, uint8_t pointer_size) {
  Reader reader(hash);
  const auto buckets = reader.read<uint32_t>();
  const auto first_hashed = reader.read<uint32_t>();
  const auto filter_words = reader.read<uint32_t>();
  reader.skip(4 + uint64_t{filter_words} * pointer_size);
  uint64_t last = 0;
  for (uint32_t i = 0; i < buckets; ++i) last = std::max<uint64_t>(last, reader.read<uint32_t>());
  if (last < first_hashed) return first_hashed;
  reader.skip((last - first_hashed) * 4);
  while (reader.read<uint32_t>() % 2 == 0) ++last;
  return last + 1;
}

// The layout is the same for both word sizes.
using VersionLayout = llvm::object::ELF64LE;

void read_defined_versions(Image& image, Bytes table, Bytes names) {
  for (uint64_t offset = 0; offset < table.size();) {
    const auto definition = load<VersionLayout::Verdef>(table, offset);
    const auto name = load<VersionLayout::Verdaux>(table, offset + definition.vd_aux);
    image.versions[definition.vd_ndx] = {c_string_at(names, name.vda_name)};
    if (definition.vd_next == 0) return;
    offset += definition.vd_next;
  }
}

void read_needed_versions(Image& image, Bytes table, Bytes names) {
  for (uint64_t offset = 0; offset < table.size();) {
    const auto library = load<VersionLayout::Verneed>(table, offset);
    for (uint64_t at = offset + library.vn_aux, left = library.vn_cnt; left > 0; --left) {
      const auto version = load<VersionLayout::Vernaux>(table, at);
      const SymbolVersion named{c_string_at(names, version.vna_name), c_string_at(names, library.vn_file)};
      if (!image.versions.emplace(version.vna_other, named).second) throw Error("two have one number");
      at += version.vna_next;
    }
    if (library.vn_next == 0) return;
    offset += library.vn_next;
  }
}

}  // namespace

void read_symbol_versions(Image& image, const LoaderView& loader, Bytes names) {
  const auto table = [&](int64_t tag) {
    return loader.tags.contains(tag) ? image.bytes_at(loader.tag(tag)) : Bytes();
  };
  read_defined_versions(image, table(elf::DT_VERDEF), names);
  read_needed_versions(image, table(elf::DT_VERNEED), names);
  const Bytes numbers = table(elf::DT_VERSYM);
  for (size_t i = 0; i < std::min(image.dynamic_symbols.size(), numbers.size() / 2); ++i)
    image.dynamic_symbols[i].version = load<uint16_t>(numbers, 2 * i) & elf::VERSYM_VERSION;
}

bool is_big_endian(const Image& image) {
  return image.file.bytes[elf::EI_DATA] == elf::ELFDATA2MSB;
}

std::vector<Symbol> read_symbols(const Image& image, Bytes table, Bytes names,
                                 const SymbolSections& sections) {
  return image.pointer_size == 8 ? read_entries<elf::Elf64_Sym>(image, table, names, sections)
                                 : read_entries<elf::Elf32_Sym>(image, table, names, sections);
}

Bytes find_dynamic_symbols(const Image& image, const LoaderView& loader) {
  uint64_t count = 0;
  if (const uint64_t hash = loader.tag(elf::DT_HASH); hash != 0) {
    count = load<uint32_t>(image.bytes_at(hash), 4);
  } else if (const uint64_t gnu_hash = loader.tag(elf::DT_GNU_HASH); gnu_hash != 0) {
    count = count_from_gnu_hash(image.bytes_at(gnu_hash), image.pointer_size);
  }
  const uint64_t entry_size = image.pointer_size == 8 ? sizeof(elf::Elf64_Sym) : sizeof(elf::Elf32_Sym);
  return slice(image.bytes_at(loader.tag(elf::DT_SYMTAB)), 0, count * entry_size);
}

}  // namespace tare
