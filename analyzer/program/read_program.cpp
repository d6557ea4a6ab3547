#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "analyzer/program/evidence.h"

namespace tare {
namespace {

std::vector<uint32_t> loaded_sections(const Image& image) {
  std::vector<uint32_t> loaded;
  for (uint32_t index = 0; index < image.sections.size(); ++index) {
    if (image.sections[index].memory_size != 0) loaded.push_back(index);
  }
  std::ranges::stable_sort(loaded, {}, [&](uint32_t index) { return image.sections[index].address; });
  return loaded;
}

// Turns references into edges. They come in address order, so the source is nearly always the last one's.
class EdgeCollector {
 public:
  EdgeCollector(const Program& program, std::vector<Edge>& edges) : program_(program), edges_(edges) {}

  void add(uint64_t from_address, uint64_t to_address) {
    if (from_address - from_start_ >= from_size_) {
      from_ = program_.atom_at(from_address);
      if (from_ == no_atom) return void(from_size_ = 0);
      from_start_ = program_.address_of(from_);
      from_size_ = program_.atoms[from_].size;
    }
    if (to_address - from_start_ < from_size_) return;
    // Most references go to the same few places, and again and again from one function.
    Recent& recent = recent_[(to_address ^ to_address >> 12) % recent_.size()];
    if (recent.address != to_address) recent = {to_address, program_.atom_at(to_address)};
    if (recent.atom != no_atom && std::exchange(recent.last_user, from_) != from_)
      edges_.push_back({from_, recent.atom});
  }

 private:
  struct Recent {
    uint64_t address = UINT64_MAX;
    uint32_t atom = no_atom;
    uint32_t last_user = no_atom;
  };

  std::array<Recent, 1024> recent_;
  const Program& program_;
  std::vector<Edge>& edges_;
  uint32_t from_ = no_atom;
  uint64_t from_start_ = 0;
  uint64_t from_size_ = 0;
};

Adjacency connect(const Program& program, CodeEvidence code, Workers& workers) {
  std::vector<std::vector<Edge>> batches(code.references.size() + 1);
  workers.for_each(batches.size(), [&](size_t batch) {
    EdgeCollector collector(program, batches[batch]);
    if (batch > 0) {
      const std::vector<Reference> references = std::move(code.references[batch - 1]);
      for (const Reference& reference : references) collector.add(reference.from, reference.to);
      return;
    }
    for (const Relocation& relocation : program.image->relocations) {
      if (relocation.target) collector.add(relocation.address, *relocation.target);
    }
    for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
      if (program.atoms[atom].owner != no_atom) batches[0].push_back({program.atoms[atom].owner, atom});
    }
    add_relative_vtables(program, batches[0]);
  });
  std::vector<Edge> edges;
  edges.reserve(
      std::transform_reduce(batches.begin(), batches.end(), size_t{0}, std::plus(), std::ranges::size));
  for (auto& batch : batches) {
    edges.insert(edges.end(), batch.begin(), batch.end());
    batch = std::vector<Edge>();
  }
  return make_adjacency(program.atoms.size(), edges);
}

}  // namespace

Program read_program(const Image& image, Workers& workers) {
  Program program;
  program.image = &image;
  program.loaded_sections = loaded_sections(image);
  CodeEvidence code = scan_code(image, workers);
  cut_into_atoms(program, code, workers);
  program.uses = connect(program, std::move(code), workers);
  find_dependents(program);
  return program;
}

}  // namespace tare
