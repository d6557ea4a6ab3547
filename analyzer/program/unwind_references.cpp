// Unwind tables name personality routines, and exception tables the types that are caught: each by its
// distance to a pointer. Both tables count as always in use, since what they name is little.
#include "analyzer/cpu/bit_patterns.h"
#include "analyzer/program/passes.h"

namespace tare {
namespace {

// A std::type_info starts with two pointers, the second to its name. One that is imported cannot be seen.
bool may_point_to_type(const Program& program, const Relocation& pointer) {
  if (!pointer.target) return true;
  const Image& image = *program.image;
  const Relocation* name = image.relocation_at(*pointer.target + image.pointer_size);
  return image.relocation_at(*pointer.target) != nullptr && name != nullptr &&
         !(name->target && program.is_code_at(*name->target));
}

void search_for_slots(const Program& program, uint64_t start, Bytes bytes, bool names_routines,
                      std::vector<Reference>& references) {
  const Image& image = *program.image;
  const AddressRange slots{image.relocations.front().address, image.relocations.back().address + 1};
  const uint64_t step = names_routines ? 1 : 4;
  for (uint64_t at = (step - start % step) % step; at + 4 <= bytes.size(); at += step) {
    const uint64_t slot = start + at + load<int32_t>(bytes, at);
    const Relocation* pointer = slots.holds(slot) ? image.relocation_at(slot) : nullptr;
    if (pointer != nullptr && (names_routines || may_point_to_type(program, *pointer)))
      references.push_back(Reference::possible(start + at, slot, Encoding::distance32));
  }
}

// With its top bit set, the first word holds a routine's number instead.
void read_personality_offsets(const Image& image, std::vector<Reference>& references) {
  for (const UnwindRecord& record : image.unwind_records) {
    const uint64_t site = record.exception_table;
    const Bytes table = site != 0 ? image.bytes_at(site) : Bytes();
    if (table.size() >= 4 && load<int32_t>(table, 0) >= 0)
      references.emplace_back(site, site + signed_field(load<uint32_t>(table, 0), 0, 31),
                              Encoding::distance31);
  }
}

}  // namespace

void read_unwind_references(const Program& program, std::vector<Reference>& references) {
  const Image& image = *program.image;
  if (program.target->has_arm_unwind_tables) read_personality_offsets(image, references);
  if (image.relocations.empty()) return;
  for (const uint32_t index : program.loaded_sections) {
    const Section& section = image.sections[index];
    if (section.holds_exception_tables())
      search_for_slots(program, section.address, image.bytes_of(section), false, references);
    if (section.name != ".eh_frame") continue;
    // The records that no function owns are the common ones.
    for (uint32_t atom = program.first_atom[index]; atom < program.first_atom[index + 1]; ++atom) {
      if (program.atoms[atom].owner == no_atom)
        search_for_slots(program, program.address_of(atom), program.bytes_of(atom), true, references);
    }
  }
}

}  // namespace tare
