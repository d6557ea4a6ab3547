// A library with no export list may have megabytes of names. If none is dropped, only the addresses change.
#include <bit>
#include <numeric>

#include <llvm/Object/ELFTypes.h>
#include "analyzer/support/error.h"
#include "slimmer/relink/output.h"

namespace tare {
namespace {

constexpr int64_t name_tags[] = {DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH, DT_AUXILIARY, DT_FILTER};

template <typename Value>
void append_value(std::vector<uint8_t>& table, Value value, size_t size = sizeof(Value)) {
  table.resize(table.size() + size);
  std::memcpy(&table[table.size() - size], &value, size);
}

uint32_t gnu_hash(std::string_view name) {
  return std::accumulate(name.begin(), name.end(), uint32_t{5381},
                         [](uint32_t hash, uint8_t byte) { return hash * 33 + byte; });
}

uint32_t system_v_hash(std::string_view name) {
  uint32_t hash = 0;
  for (const uint8_t byte : name) {
    hash = (hash << 4) + byte;
    hash ^= hash >> 24 & 0xf0;
  }
  return hash & 0x0fffffff;
}

std::vector<bool> find_unused_symbols(const Link& link) {
  const Image& image = link.image;
  std::vector<bool> is_gone(image.dynamic_symbols.size());
  for (const DropExport& cut : link.cuts_of<DropExport>()) is_gone[cut.symbol] = true;
  const auto stubs = std::ranges::find(image.relocation_tables, DT_PLTRELSZ, &RelocationTable::size_tag);
  for (const Relocation& slot : image.relocations) {
    const bool keeps_place = link.options.binds_lazily && stubs != image.relocation_tables.end() &&
                             slot.record.offset - stubs->extent.offset < stubs->extent.size;
    if (keeps_place || !link.liveness.is_dead(slot.address)) is_gone[slot.symbol] = false;
  }
  return is_gone;
}

template <typename Entry>
Entry moved_symbol(Entry symbol, const Link& link, const CodeMove* move, std::span<const uint32_t> indices,
                   const Output& output) {
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= link.file.sections.size()) return symbol;
  const Elf64_Shdr& old = link.file.sections[symbol.st_shndx];
  if (move != nullptr && (old.sh_flags & SHF_EXECINSTR) != 0 && symbol.getType() != STT_SECTION) {
    symbol.st_value = (*move)(symbol.st_value);
    if (symbol.st_value == move->trap) symbol.st_size = 0;
  } else {
    symbol.st_value += output.sections[symbol.st_shndx].sh_addr - old.sh_addr;
  }
  symbol.st_shndx = indices[symbol.st_shndx];
  return symbol;
}

}  // namespace

SymbolWriter::SymbolWriter(const Link& link, LayoutRequest& request)
    : link_(link), order_(link.image.dynamic_symbols.size()), new_indices_(order_.size()) {
  const std::vector<Elf64_Shdr>& sections = link.file.sections;
  section_ = std::ranges::find(sections, Elf64_Word{SHT_DYNSYM}, &Elf64_Shdr::sh_type) - sections.begin();
  if (section_ == sections.size() || sections[section_].sh_link >= sections.size() ||
      sections[section_].sh_size !=
          order_.size() * (link.file.word_size() == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)))
    throw Error("its dynamic symbols do not fill a section");
  std::iota(order_.begin(), order_.end(), 0);
  const std::vector<bool> is_gone = find_unused_symbols(link);
  if (std::ranges::count(is_gone, true) != 0) rebuild_tables(is_gone);
  for (uint32_t index = 0; index < order_.size(); ++index) new_indices_[order_[index]] = index;
  request.sections[section_].sh_size = sections[section_].sh_size / new_indices_.size() * order_.size();
  for (const auto& [section, bytes] : tables_) request.sections[section].sh_size = bytes.size();
}

// It starts as a copy of the old one. Null if the library has none.
std::vector<uint8_t>* SymbolWriter::table_of_type(uint32_t type) {
  const std::vector<Elf64_Shdr>& sections = link_.file.sections;
  const auto section = std::ranges::find(sections, type, &Elf64_Shdr::sh_type);
  if (section == sections.end()) return nullptr;
  const Bytes old = slice(link_.file.bytes, section->sh_offset, section->sh_size);
  return &(tables_[section - sections.begin()] = {old.begin(), old.end()});
}

uint32_t SymbolWriter::add_name(uint64_t old_offset) {
  const size_t index = link_.file.sections[section_].sh_link;
  const Elf64_Shdr& section = link_.file.sections[index];
  std::vector<uint8_t>& names = tables_[index];
  const auto [offset, is_new] = name_offsets_.try_emplace(old_offset, names.size());
  if (is_new) {
    const std::string_view name =
        c_string_at(slice(link_.file.bytes, section.sh_offset, section.sh_size), old_offset);
    names.insert(names.end(), name.begin(), name.end());
    names.push_back(0);
  }
  return offset->second;
}

void SymbolWriter::rebuild_tables(const std::vector<bool>& is_gone) {
  std::erase_if(order_, [&](uint32_t symbol) { return is_gone[symbol]; });
  if (auto* table = table_of_type(SHT_GNU_HASH)) sort_and_hash(*table);
  if (auto* table = table_of_type(SHT_HASH)) write_old_hashes(*table);
  if (auto* versions = table_of_type(SHT_GNU_versym)) {
    const std::vector<uint8_t> old = std::exchange(*versions, {});
    for (const uint64_t symbol : order_) append_value(*versions, load<uint16_t>(old, 2 * symbol));
  }
  add_name(0);
  for (const auto& [tag, value] : link_.file.tags()) {
    if (std::ranges::count(name_tags, tag) != 0) add_name(value);
  }
  rename_versions();
  for (const uint32_t symbol : order_)
    add_name(load<uint32_t>(link_.file.bytes, link_.image.dynamic_symbols[symbol].record.offset));
}

// Both tables are lists of records, each with a list of names. They have one form on every CPU.
void SymbolWriter::rename_versions() {
  const auto rename = [&](std::vector<uint8_t>& table, uint64_t at) {
    const uint32_t offset = add_name(load<uint32_t>(table, at));
    std::memcpy(&table[at], &offset, sizeof offset);
  };
  const auto for_each_in_list = [](Bytes table, uint64_t at, uint64_t next_field, const auto& visit) {
    for (uint32_t step = 1; step != 0; at += step) {
      visit(at);
      step = load<uint32_t>(table, at + next_field);
    }
  };
  if (auto* needs = table_of_type(SHT_GNU_verneed)) {
    for_each_in_list(*needs, 0, offsetof(llvm::object::ELF64LE::Verneed, vn_next), [&](uint64_t need) {
      rename(*needs, need + offsetof(llvm::object::ELF64LE::Verneed, vn_file));
      for_each_in_list(*needs, need + load<llvm::object::ELF64LE::Verneed>(*needs, need).vn_aux,
                       offsetof(llvm::object::ELF64LE::Vernaux, vna_next), [&](uint64_t name) {
                         rename(*needs, name + offsetof(llvm::object::ELF64LE::Vernaux, vna_name));
                       });
    });
  }
  if (auto* own = table_of_type(SHT_GNU_verdef)) {
    for_each_in_list(*own, 0, offsetof(llvm::object::ELF64LE::Verdef, vd_next), [&](uint64_t version) {
      for_each_in_list(*own, version + load<llvm::object::ELF64LE::Verdef>(*own, version).vd_aux,
                       offsetof(llvm::object::ELF64LE::Verdaux, vda_next),
                       [&](uint64_t name) { rename(*own, name); });
    });
  }
}

// A header, a Bloom filter, the first symbol of each bucket, and each symbol's hash, odd for a bucket's last.
// It lists the symbols from some index on, which must be in the order of their buckets.
void SymbolWriter::sort_and_hash(std::vector<uint8_t>& table) {
  constexpr uint32_t second_shift = 26, filter_bits_per_symbol = 12, symbols_per_bucket = 4;
  const std::span hashed(std::ranges::lower_bound(order_, load<uint32_t>(table, 4)), order_.end());
  const auto first = static_cast<uint32_t>(order_.size() - hashed.size());
  const uint64_t word_bits = 8 * link_.file.word_size();
  std::vector<uint64_t> filter(std::bit_ceil(hashed.size() * filter_bits_per_symbol / word_bits));
  std::vector<uint32_t> buckets(hashed.size() / symbols_per_bucket + 1);
  std::vector<uint32_t> hashes(link_.image.dynamic_symbols.size());
  for (const uint32_t symbol : hashed) hashes[symbol] = gnu_hash(link_.image.dynamic_symbols[symbol].name);
  const auto bucket_of = [&](uint32_t symbol) { return hashes[symbol] % buckets.size(); };
  std::ranges::stable_sort(hashed, {}, bucket_of);

  std::vector<uint32_t> chains;
  for (uint32_t i = 0; i < hashed.size(); ++i) {
    const uint32_t hash = hashes[hashed[i]];
    const uint64_t bucket = bucket_of(hashed[i]);
    filter[hash / word_bits % filter.size()] |=
        uint64_t{1} << hash % word_bits | uint64_t{1} << (hash >> second_shift) % word_bits;
    if (buckets[bucket] == 0) buckets[bucket] = first + i;
    const bool is_last = i + 1 == hashed.size() || bucket_of(hashed[i + 1]) != bucket;
    chains.push_back((hash & ~1U) | (is_last ? 1 : 0));
  }
  table.clear();
  for (const uint64_t field : std::array<uint64_t, 4>{buckets.size(), first, filter.size(), second_shift})
    append_value(table, static_cast<uint32_t>(field));
  for (const uint64_t word : filter) append_value(table, word, link_.file.word_size());
  for (const auto* list : {&buckets, &chains}) {
    for (const uint32_t each : *list) append_value(table, each);
  }
}

// The two counts, the first symbol of each bucket, and each symbol's next.
void SymbolWriter::write_old_hashes(std::vector<uint8_t>& table) const {
  const auto count = static_cast<uint32_t>(order_.size());
  const uint32_t buckets = count / 2 + 1;
  std::vector<uint32_t> words(2 + size_t{buckets} + count);
  words[0] = buckets, words[1] = count;
  for (uint32_t i = 1; i < count; ++i) {
    const uint32_t bucket = system_v_hash(link_.image.dynamic_symbols[order_[i]].name) % buckets;
    words[2 + buckets + i] = std::exchange(words[2 + bucket], i);
  }
  table.clear();
  for (const uint32_t word : words) append_value(table, word);
}

uint64_t SymbolWriter::new_tag_value(int64_t tag, uint64_t value) const {
  if (name_offsets_.empty()) return value;
  if (tag == DT_STRSZ) return tables_.at(link_.file.sections[section_].sh_link).size();
  return std::ranges::count(name_tags, tag) != 0 ? name_offsets_.at(value) : value;
}

void SymbolWriter::write(const CodeMove* move, std::span<const uint32_t> indices, Output& output) const {
  for (const auto& [section, bytes] : tables_)
    std::ranges::copy(bytes, output.at(output.sections[section].sh_addr, bytes.size()).begin());
  const auto write_all = [&]<typename Entry>(Entry) {
    for (uint64_t i = 0; i < order_.size(); ++i) {
      auto symbol =
          load<Entry>(link_.file.bytes, link_.file.sections[section_].sh_offset + order_[i] * sizeof(Entry));
      if (!name_offsets_.empty()) symbol.st_name = name_offsets_.at(symbol.st_name);
      output.store(output.sections[section_].sh_addr + i * sizeof(Entry),
                   moved_symbol(symbol, link_, move, indices, output));
    }
  };
  link_.file.word_size() == 8 ? write_all(Elf64_Sym{}) : write_all(Elf32_Sym{});
}

}  // namespace tare
