#include "analyzer/program/program.h"

#include <algorithm>

#include "analyzer/cpu/target.h"

namespace tare {

Bytes Program::bytes_of(uint32_t atom) const {
  if (file_size_of(atom) == 0) return {};
  return image->bytes_of(section_of(atom)).subspan(atoms[atom].start, atoms[atom].size);
}

uint64_t Program::entry_of(uint32_t function) const {
  return target->pointer_to(bytes_of(function), address_of(function));
}

uint32_t Program::section_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(loaded_sections, address, {},
                                              [&](uint32_t index) { return image->sections[index].address; });
  if (after == loaded_sections.begin()) return no_atom;
  const Section& section = image->sections[*std::prev(after)];
  return address - section.address < section.memory_size ? *std::prev(after) : no_atom;
}

uint32_t Program::atom_at(uint64_t address) const {
  const uint32_t section = section_at(address);
  if (section == no_atom) return no_atom;
  const uint64_t start = address - image->sections[section].address;
  const std::vector<uint32_t>& index = atom_by_block[section];
  const uint64_t block = start / block_size;
  const uint32_t first = block < index.size() ? index[block] : first_atom[section];
  const uint32_t end = block + 1 < index.size() ? index[block + 1] + 1 : first_atom[section + 1];
  const auto after =
      std::ranges::upper_bound(atoms.begin() + first, atoms.begin() + end, start, {}, &Atom::start);
  return after - atoms.begin() - 1;
}

uint32_t Program::function_at(uint64_t pointer) const {
  const uint64_t address = image->code_address(pointer);
  const uint32_t atom = is_code_at(address) ? atom_at(address) : no_atom;
  return atom != no_atom && address_of(atom) == address ? atom : no_atom;
}

bool Program::is_code_at(uint64_t address) const {
  const uint32_t section = section_at(address);
  return section != no_atom && image->sections[section].holds_code();
}

std::span<const Reference> Program::references_from(AddressRange sites) const {
  const auto site_of = [](const Reference& reference) -> uint64_t { return reference.site; };
  const auto first = std::ranges::lower_bound(references, sites.start, {}, site_of);
  return {first, std::ranges::lower_bound(first, references.end(), sites.end, {}, site_of)};
}

bool can_scan(Cpu cpu) {
  return target_of(cpu).scan != nullptr;
}

std::vector<uint32_t> exported_atoms(const Program& program,
                                     const std::function<bool(std::string_view)>& is_wanted) {
  std::vector<uint32_t> atoms;
  for (const Symbol& symbol : program.image->dynamic_symbols) {
    if (!symbol.exported || !symbol.located || (is_wanted && !is_wanted(symbol.name))) continue;
    if (const uint32_t atom = program.atom_at(symbol.address); atom != no_atom) atoms.push_back(atom);
  }
  return atoms;
}

uint32_t behind_stub(const Program& program, uint32_t atom) {
  if (program.section_of(atom).role != SectionRole::stubs) return atom;
  for (const uint32_t slot : program.uses[atom]) {
    for (const uint32_t target : program.uses[slot]) {
      if (!program.is_code(slot) && program.is_code(target)) return target;
    }
  }
  return atom;
}

}  // namespace tare
