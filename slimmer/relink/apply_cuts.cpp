// The edits that make each cut true. Marking has already counted on them.
#include <set>

#include "analyzer/support/error.h"
#include "slimmer/relink/passes.h"

namespace tare {
namespace {

// The target is stored in the slot, unless the relocation has an addend.
void set_slot(Link& link, uint64_t address, uint64_t target) {
  const Relocation* pointer = link.image.relocation_at(address);
  if (pointer == nullptr || pointer->symbol != 0 || !pointer->target || pointer->calls_resolver)
    throw Error("the pointer at {:#x} cannot be changed", address);
  ElfEditor& file = link.file;
  const uint64_t slot = file.at_address(address, file.word_size()).data() - file.bytes.data();
  if (file.word_at(slot) == pointer->target) file.store_word(slot, target);
  link.new_targets[address] = target;
}

// The later entries move up, and the array ends sooner. What has no relocation is a 0 or a -1, and is
// skipped.
void close_up_initialisers(Link& link, const Section& array, int64_t size_tag, std::set<uint64_t>& dropped) {
  const std::span slots = link.image.relocations_in({array.address, array.address + array.file_size});
  size_t kept = 0;
  for (const Relocation& slot : slots) {
    if (dropped.erase(slot.address) != 0) continue;
    if (const Relocation& place = slots[kept++]; &place != &slot) {
      if (!slot.target) throw Error("an initialiser that it imports cannot be moved");
      set_slot(link, place.address, *slot.target);
    }
  }
  if (kept == slots.size()) return;
  const uint64_t size = slots[kept].address - array.address;
  link.shorten({array.offset, array.file_size}, size);
  link.file.set_tag(size_tag, size);
}

// Lookups pass over it, and a relocation that still names it gets null.
template <typename Entry>
void make_weak_import(ElfEditor& file, uint64_t offset) {
  const auto entry = load<Entry>(file.bytes, offset);
  Entry import{};
  import.st_name = entry.st_name;
  import.setBindingAndType(STB_WEAK, entry.getType());
  file.store(offset, import);
}

}  // namespace

void skip_calls(Link& link) {
  for (const SkipCall& call : link.cuts_of<SkipCall>()) {
    const uint64_t address = link.image.code_address(call.site);
    const std::string_view patch = link.program.target->skip_call(link.image.bytes_at(address), call.site);
    if (patch.empty()) throw Error("the call at {:#x} cannot be skipped", address);
    if (!link.liveness.is_dead(address))
      std::ranges::copy(as_bytes(patch), link.file.at_address(address, patch.size()).begin());
  }
}

void overwrite_code(Link& link) {
  for (const auto& [address, code] : link.cuts_of<Overwrite>()) {
    if (!link.liveness.is_dead(address))
      std::ranges::copy(as_bytes(code), link.file.at_address(address, code.size()).begin());
  }
}

void redirect_cases(Link& link) {
  for (const auto& [entry, other_entry, size] : link.cuts_of<RedirectCase>())
    std::ranges::copy(link.file.at_address(other_entry, size), link.file.at_address(entry, size).begin());
}

void redirect_slots(Link& link) {
  for (const auto& [slot, target] : link.cuts_of<RedirectSlot>()) set_slot(link, slot, target);
}

void drop_initialisers(Link& link) {
  std::set<uint64_t> dropped;
  for (const DropInitialiser& cut : link.cuts_of<DropInitialiser>()) dropped.insert(cut.slot);
  for (const Section& section : link.image.sections) {
    if (section.name == ".init_array") close_up_initialisers(link, section, DT_INIT_ARRAYSZ, dropped);
    if (section.name == ".fini_array") close_up_initialisers(link, section, DT_FINI_ARRAYSZ, dropped);
  }
  if (!dropped.empty()) throw Error("the initialiser at {:#x} cannot be dropped", *dropped.begin());
}

// One that the library's own live code looks up by name has to stay.
void drop_exports(Link& link) {
  const Image& image = link.image;
  std::vector<bool> is_looked_up(image.dynamic_symbols.size());
  for (const Relocation& slot : image.relocations) {
    if (slot.symbol != 0 && !link.liveness.is_dead(slot.address)) is_looked_up[slot.symbol] = true;
  }
  const auto undefine = image.pointer_size == 8 ? make_weak_import<Elf64_Sym> : make_weak_import<Elf32_Sym>;
  for (const DropExport& cut : link.cuts_of<DropExport>()) {
    if (!is_looked_up[cut.symbol]) undefine(link.file, image.dynamic_symbols[cut.symbol].record.offset);
  }
}

}  // namespace tare
