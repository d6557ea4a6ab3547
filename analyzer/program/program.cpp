#include "analyzer/program/program.h"

#include <algorithm>
#include <numeric>

#include "analyzer/cpu/scanner.h"

namespace tare {

Adjacency make_adjacency(size_t atom_count, std::span<const Edge> edges) {
  std::vector<uint32_t> ends(atom_count + 1);
  for (const Edge& edge : edges) ++ends[edge.from + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Adjacency adjacency;
  auto& atoms = adjacency.atoms;
  atoms.resize(edges.size());
  for (const Edge& edge : edges) atoms[ends[edge.from]++] = edge.to;

  adjacency.starts.reserve(atom_count + 1);
  auto kept_end = atoms.begin();
  auto begin = atoms.begin();
  for (size_t atom = 0; atom < atom_count; ++atom) {
    const auto end = atoms.begin() + ends[atom];
    if (end - begin > 1) std::sort(begin, end);
    adjacency.starts.push_back(kept_end - atoms.begin());
    const auto unique_end = std::unique(begin, end);
    kept_end = kept_end == begin ? unique_end : std::copy(begin, unique_end, kept_end);
    begin = end;
  }
  atoms.erase(kept_end, atoms.end());
  adjacency.starts.push_back(atoms.size());
  return adjacency;
}

Adjacency reversed(const Adjacency& adjacency) {
  Adjacency result{std::vector<uint32_t>(adjacency.starts.size()),
                   std::vector<uint32_t>(adjacency.atoms.size())};
  for (const uint32_t to : adjacency.atoms) ++result.starts[to];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  // Each list fills from its end, and so comes out sorted.
  for (uint32_t from = adjacency.starts.size() - 1; from-- > 0;) {
    for (const uint32_t to : adjacency[from]) result.atoms[--result.starts[to]] = from;
  }
  return result;
}

Bytes Program::bytes_of(uint32_t atom) const {
  if (file_size_of(atom) == 0) return {};
  return image->bytes_of(section_of(atom)).subspan(atoms[atom].start, atoms[atom].size);
}

uint64_t Program::entry_of(uint32_t function) const {
  const uint64_t address = address_of(function);
  return image->cpu == Cpu::arm && !looks_like_arm(bytes_of(function), address) ? address | 1 : address;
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

}  // namespace tare
