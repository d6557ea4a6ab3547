// What build_graph's passes hand to each other.
#pragma once

#include <vector>

#include "analyzer/cpu/scanner.h"
#include "analyzer/program/program.h"

namespace tare {

struct AddressRange {
  uint64_t start;
  uint64_t end;
};

struct CodeEvidence {
  std::vector<AddressRange> functions;             // from symbols and unwind records; sorted, no overlaps
  std::vector<std::vector<Reference>> references;  // in batches, each in address order
};

CodeEvidence scan_code(const Image& image, Workers& workers);

// Fills graph.atoms and graph.first_atom.
void cut_into_atoms(Program& program, const CodeEvidence& code, Workers& workers);

// Adds an edge from each vtable that has distances in place of pointers to its functions.
void add_relative_vtables(const Program& program, std::vector<Edge>& edges);

// Fills graph.dependents and graph.roots.
void find_dependents(Program& program);

}  // namespace tare
