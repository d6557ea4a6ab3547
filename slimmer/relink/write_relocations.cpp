// The dynamic table cannot grow, since the data around it keeps its addresses. Android's packed format needs
// two entries fewer than the plain one, and those make room for a bitmap's.
#include "advisor/savings/relocation_tables.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/output.h"

namespace tare {
namespace {

constexpr int64_t android_rel = 0x6000000f, android_rela = 0x60000011, android_relr = 0x6fffe000;
constexpr int64_t standard_relr = 36, standard_relr_size = 35;
constexpr uint32_t android_rel_section = 0x60000001, android_rela_section = 0x60000002;
constexpr uint32_t android_relr_section = 0x6fffff00, standard_relr_section = 19;

// The entries that give the address of a section.
constexpr int64_t section_tags[] = {DT_HASH,     DT_GNU_HASH,  DT_STRTAB,    DT_SYMTAB,    DT_RELA,
                                    DT_REL,      DT_JMPREL,    DT_VERSYM,    DT_VERDEF,    DT_VERNEED,
                                    android_rel, android_rela, android_relr, standard_relr};

int64_t address_tag_for(int64_t size_tag) {
  return size_tag == DT_PLTRELSZ ? DT_JMPREL : size_tag == standard_relr_size ? standard_relr : size_tag - 1;
}

bool is_for_thread_locals(Cpu cpu, uint32_t type) {
  return cpu == Cpu::arm64
             ? type >= R_AARCH64_TLS_DTPMOD64 && type <= R_AARCH64_TLSDESC
             : (type >= R_X86_64_DTPMOD64 && type <= R_X86_64_TPOFF64) || type == R_X86_64_TLSDESC;
}

}  // namespace

RelocationWriter::RelocationWriter(const Link& link, const SymbolWriter& symbols, LayoutRequest& request)
    : link_(link), symbols_(symbols), tags_(link.file.tags()) {
  const ElfEditor& file = link.file;
  for (const RelocationTable& old : link.image.relocation_tables) {
    const auto section = std::ranges::find_if(file.sections, [&](const Elf64_Shdr& each) {
      return each.sh_offset == old.extent.offset && each.sh_size == old.extent.size &&
             each.sh_type != SHT_NOBITS;
    });
    if (section == file.sections.end()) throw Error("its relocations do not fill a section");
    Table& table =
        tables_.emplace_back(Table{old, old.packing, static_cast<size_t>(section - file.sections.begin())});
    request.sections[table.section].sh_size = 0;
    for (RelocationEntry entry : read_entries(link.image, old)) {
      const bool is_relative = entry.info == relative_info(link.image.cpu);
      const unsigned type_bits = file.word_size() == 8 ? 32 : 8;
      const uint64_t symbol = entry.info >> type_bits;
      // The PLT counts on the order of its own table.
      if (symbol != 0 ? symbols.new_index(symbol) == 0
                      : is_relative && old.size_tag != DT_PLTRELSZ &&
                            link.liveness.is_dead(entry.address, file.word_size())) {
        dead_slots_.push_back(entry.address);
        continue;
      }
      entry.info += (symbols.new_index(symbol) - symbol) << type_bits;
      if (old.packing == Packing::relative_bitmap) entry.addend = file.word_at_address(entry.address);
      if (const auto found = link.new_targets.find(entry.address);
          found != link.new_targets.end() && entry.addend)
        entry.addend = found->second;
      table.entries.push_back(entry);
    }
  }
  if (link.options.min_sdk >= first_packed_sdk) pack(request);
}

void RelocationWriter::pack(LayoutRequest& request) {
  const auto is_main = [](const Table& table) {
    return table.old.size_tag != DT_PLTRELSZ && table.packing != Packing::relative_bitmap;
  };
  if (std::ranges::count_if(tables_, is_main) != 1) return;
  const uint64_t word = link_.file.word_size();
  Table& main = *std::ranges::find_if(tables_, is_main);
  if (request.placements[main.section] != Placement::movable) return;
  Elf64_Shdr header = request.sections[main.section];
  if (main.packing == Packing::plain) {
    const int64_t old_tag = address_tag_for(main.old.size_tag);
    const int64_t new_tag = main.old.has_addends ? android_rela : android_rel;
    std::erase_if(tags_,
                  [](const auto& tag) { return tag.first == DT_RELACOUNT || tag.first == DT_RELCOUNT; });
    for (auto& [tag, value] : tags_) tag += tag == old_tag || tag == old_tag + 1 ? new_tag - old_tag : 0;
    main.packing = Packing::android;
    main.old.size_tag = new_tag + 1;
    request.sections[main.section].sh_type =
        main.old.has_addends ? android_rela_section : android_rel_section;
    request.sections[main.section].sh_entsize = 1;
  }

  const auto is_entry_size = [](const auto& tag) {
    return tag.first == DT_RELAENT || tag.first == DT_RELENT;
  };
  const size_t room = link_.file.room_for_tags();
  if (link_.options.min_sdk < first_relr_sdk ||
      std::ranges::count(tables_, Packing::relative_bitmap, &Table::packing) != 0 ||
      tags_.size() + 2 > room + std::ranges::count_if(tags_, is_entry_size))
    return;
  const auto fits_bitmap = [&](const RelocationEntry& entry) {
    return entry.info == relative_info(link_.image.cpu) && entry.address % word == 0 &&
           link_.image.bytes_at(entry.address).size() >= word;
  };
  const bool is_standard = link_.options.min_sdk >= first_standard_relr_sdk;
  Table bitmap{{.size_tag = is_standard ? standard_relr_size : android_relr + 1},
               Packing::relative_bitmap,
               request.sections.size()};
  std::ranges::copy_if(main.entries, std::back_inserter(bitmap.entries), fits_bitmap);
  if (bitmap.entries.empty()) return;
  std::erase_if(main.entries, fits_bitmap);
  if (tags_.size() + 3 > room) std::erase_if(tags_, is_entry_size);
  tags_.emplace_back(address_tag_for(bitmap.old.size_tag), header.sh_addr);
  tags_.emplace_back(bitmap.old.size_tag, 0);
  if (tags_.size() < room) tags_.emplace_back(is_standard ? standard_relr + 1 : android_relr + 3, word);
  header.sh_type = is_standard ? standard_relr_section : android_relr_section;
  header.sh_link = 0, header.sh_entsize = header.sh_addralign = word;
  request.sections.push_back(header);
  request.placements.push_back(Placement::movable);
  tables_.push_back(std::move(bitmap));
}

bool RelocationWriter::holds_address(const RelocationEntry& entry) const {
  const Cpu cpu = link_.image.cpu;
  return entry.info == relative_info(cpu) ||
         entry.info == (cpu == Cpu::arm64 ? uint32_t{R_AARCH64_IRELATIVE} : uint32_t{R_X86_64_IRELATIVE});
}

void RelocationWriter::add_pointers(CodeMove& move) const {
  for (const Table& table : tables_) {
    for (const RelocationEntry& entry : table.entries) {
      const auto type = static_cast<uint32_t>(entry.info);
      const bool is_known = type == 0 || entry.info >> 32 != 0 || holds_address(entry) ||
                            is_for_thread_locals(link_.image.cpu, type);
      if (!is_known || !entry.addend)
        throw Error("the relocation at {:#x} is of an unusual kind", entry.address);
      const auto target =
          holds_address(entry) ? entry.addend : link_.image.relocation_at(entry.address)->target;
      if (target && !link_.liveness.is_dead(*target) && !link_.liveness.is_dead(entry.address))
        move.from_data.emplace_back(entry.address, *target, Encoding::pointer);
    }
  }
}

bool RelocationWriter::encode(const CodeMove* move, LayoutRequest& request) {
  bool fits = true;
  for (Table& table : tables_) {
    std::vector<RelocationEntry> entries = table.entries;
    for (RelocationEntry& entry : entries) {
      if (move != nullptr && holds_address(entry)) entry.addend = (*move)(*entry.addend);
    }
    table.bytes = write_entries(link_.image, table.packing, std::move(entries));
    uint64_t& size = request.sections[table.section].sh_size;
    fits = fits && table.bytes.size() <= size;
    size = std::max<uint64_t>(size, table.bytes.size());
  }
  return fits;
}

void RelocationWriter::write(const CodeMove* move, Output& output) const {
  const uint64_t word = link_.file.word_size();
  const auto is_in_file = [&](uint64_t slot) { return link_.image.bytes_at(slot).size() >= word; };
  for (const uint64_t slot : dead_slots_) {
    if (is_in_file(slot)) output.store(slot, uint64_t{0}, word);
  }
  for (const Table& table : tables_) {
    Elf64_Shdr& section = output.sections[table.section];
    section.sh_size = table.bytes.size();
    std::ranges::copy(table.bytes, output.at(section.sh_addr, section.sh_size).begin());
    for (const RelocationEntry& entry : table.entries) {
      if (!entry.addend || !is_in_file(entry.address)) continue;
      // A slot of the PLT starts out pointing to the code that binds it lazily.
      const bool is_relative = entry.info == relative_info(link_.image.cpu);
      if (!is_relative && table.old.size_tag != DT_PLTRELSZ) continue;
      const uint64_t old = table.packing == Packing::relative_bitmap ? *entry.addend
                           : is_relative                             ? 0
                                         : link_.file.word_at_address(entry.address);
      output.store(entry.address, move != nullptr ? (*move)(old) : old, word);
    }
  }
  write_dynamic_table(move, output);
}

void RelocationWriter::write_dynamic_table(const CodeMove* move, Output& output) const {
  const ElfEditor& file = link_.file;
  std::vector<std::pair<int64_t, uint64_t>> tags = tags_;
  for (auto& [tag, value] : tags) {
    value = symbols_.new_tag_value(tag, value);
    if (std::ranges::count(section_tags, tag) != 0 && value != 0) {
      const auto section = std::ranges::find_if(file.sections, [address = value](const Elf64_Shdr& each) {
        return each.sh_addr == address && each.sh_size != 0;
      });
      if (section == file.sections.end()) throw Error("the loader's table at {:#x} has no section", value);
      value = output.sections[section - file.sections.begin()].sh_addr;
    }
    if (move != nullptr && (tag == DT_INIT || tag == DT_FINI || tag == DT_TLSDESC_PLT))
      value = (*move)(value);
    for (const Table& table : tables_) {
      if (tag == address_tag_for(table.old.size_tag)) value = output.sections[table.section].sh_addr;
      if (tag == table.old.size_tag) value = table.bytes.size();
      if ((tag == DT_RELACOUNT && table.old.size_tag == DT_RELASZ) ||
          (tag == DT_RELCOUNT && table.old.size_tag == DT_RELSZ)) {
        value = std::ranges::find_if(table.entries,
                                     [&](const RelocationEntry& entry) {
                                       return entry.info != relative_info(link_.image.cpu);
                                     }) -
                table.entries.begin();
      }
      // Android's format sorts them, and its loader does not read the count.
      if ((tag == DT_RELACOUNT || tag == DT_RELCOUNT) && table.packing == Packing::android)
        value = std::ranges::count(table.entries, relative_info(link_.image.cpu), &RelocationEntry::info);
    }
  }
  tags.resize(file.room_for_tags() + 1);
  uint64_t address = file.segment_of_type(PT_DYNAMIC).p_vaddr;
  for (const auto& [tag, value] : tags) {
    output.store(address, tag, file.word_size());
    output.store(address + file.word_size(), value, file.word_size());
    address += 2 * file.word_size();
  }
}

}  // namespace tare
