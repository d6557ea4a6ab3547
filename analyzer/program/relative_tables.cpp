// A relative vtable, as in Chromium's libraries, lies among the constants and has no relocations: each entry
// is the distance from the first entry to a function. Before that entry come two words that point to no
// function.
#include "analyzer/program/evidence.h"

namespace tare {
namespace {

void add_entries(const Program& program, uint32_t table, uint64_t header_size, std::vector<Edge>& edges) {
  const Bytes bytes = program.bytes_of(table);
  const uint64_t first = program.address_of(table) + header_size;
  for (uint64_t at = header_size; at + 4 <= bytes.size(); at += 4) {
    const auto distance = load<int32_t>(bytes, at);
    if (distance == 0 && at != header_size) continue;  // a function that the optimiser found unused
    const uint32_t function = program.function_at(first + distance);
    if (function == no_atom) return;
    edges.push_back({table, function});
  }
}

}  // namespace

void add_relative_vtables(const Program& program, std::vector<Edge>& edges) {
  for (const uint32_t index : program.loaded_sections) {
    const Section& section = program.image->sections[index];
    const Segment* segment = program.image->segment_at(section.address);
    if (section.role != SectionRole::data || segment == nullptr || segment->writable) continue;
    for (uint32_t atom = program.first_atom[index]; atom < program.first_atom[index + 1]; ++atom) {
      if (program.address_of(atom) % 4 != 0 || program.file_size_of(atom) < 4 ||
          program.atoms[atom].owner != no_atom)
        continue;
      add_entries(program, atom, load<int32_t>(program.bytes_of(atom), 0) == 0 ? 8 : 0, edges);
    }
  }
}

}  // namespace tare
