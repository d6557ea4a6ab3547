#include <algorithm>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

std::vector<uint32_t> sections_by_address(const Image& image) {
  std::vector<uint32_t> loaded;
  for (uint32_t index = 0; index < image.sections.size(); ++index) {
    if (image.sections[index].memory_size != 0) loaded.push_back(index);
  }
  std::ranges::stable_sort(loaded, {}, [&](uint32_t index) { return image.sections[index].address; });
  return loaded;
}

std::vector<Reference> references_of_data(const Program& program) {
  std::vector<Reference> references;
  references.reserve(program.image->relocations.size());
  read_relative_vtables(program, references);
  const auto vtables = std::ssize(references);
  for (const Relocation& relocation : program.image->relocations) {
    if (relocation.target) references.emplace_back(relocation.address, *relocation.target, Encoding::pointer);
  }
  std::ranges::inplace_merge(references, references.begin() + vtables, has_earlier_site);
  return references;
}

Adjacency connect_atoms(const Program& program, Workers& workers) {
  std::vector<std::vector<Edge>> batches =
      edges_between(Parts(program, Goal::explain), program.references, workers);
  std::vector<Edge>& records = batches.emplace_back();
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.atoms[atom].owner != no_atom) records.push_back({program.atoms[atom].owner, atom});
  }
  return make_adjacency(program.atoms.size(), batches);
}

std::vector<Root> find_roots(const Program& program) {
  const Image& image = *program.image;
  std::vector<Root> roots;
  for (size_t index = 0; index < image.dynamic_symbols.size(); ++index) {
    const Symbol& symbol = image.dynamic_symbols[index];
    if (symbol.exported && symbol.located) roots.push_back({Root::Kind::exported, symbol.address, index});
  }
  // Older linkers give a library the start of its code as an entry point, which nothing calls.
  if (image.soname.empty() && image.entry_point != 0)
    roots.push_back({Root::Kind::entry_point, image.code_address(image.entry_point)});
  for (const uint64_t pointer : image.init_functions)
    roots.push_back({Root::Kind::initialiser, image.code_address(pointer)});
  for (const Section& section : image.sections) {
    if (section.role != SectionRole::initialisers) continue;
    for (const Relocation& slot :
         image.relocations_in({section.address, section.address + section.file_size})) {
      if (slot.target && program.is_code_at(*slot.target))
        roots.push_back({Root::Kind::initialiser, image.code_address(*slot.target), slot.address});
    }
  }
  std::erase_if(roots, [&](const Root& root) { return program.section_at(root.target) == no_atom; });
  return roots;
}

}  // namespace

// From the back, so that no second copy of the long list is made.
void merge_into(std::vector<Reference>& all, const std::vector<Reference>& more) {
  size_t old = all.size();
  all.insert(all.end(), more.begin(), more.end());
  for (size_t added = more.size(), end = all.size(); added != 0;)
    all[--end] = old != 0 && has_earlier_site(more[added - 1], all[old - 1]) ? all[--old] : more[--added];
}

Program read_program(const Image& image, Workers& workers) {
  Program program{
      .image = &image, .target = &target_of(image.cpu), .loaded_sections = sections_by_address(image)};
  scan_code(program, workers);
  cut_into_atoms(program, workers);
  merge_into(program.references, references_of_data(program));
  program.uses = connect_atoms(program, workers);
  program.roots = find_roots(program);
  add_guesses(program);
  return program;
}

}  // namespace tare
