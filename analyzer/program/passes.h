// The passes of read_program() and find_objects(), in their order.
#pragma once

#include <vector>

#include "analyzer/cpu/target.h"
#include "analyzer/program/mark.h"

namespace tare {

// Fills program.functions, and program.references with the sure ones of the code.
void scan_code(Program& program, Workers& workers);

// Fills program.atoms and what indexes them.
void cut_into_atoms(Program& program, Workers& workers);

// Appends the entries of each relative vtable that starts an atom.
void read_relative_vtables(const Program& program, std::vector<Reference>& references);

// The references as edges between the parts, in batches.
std::vector<std::vector<Edge>> edges_between(const Parts& parts, std::span<const Reference> references,
                                             Workers& workers);

// Fills program.guessed_uses and program.guessed_roots.
void add_guesses(Program& program);

// The addresses that references lead to.
struct Targets {
  AddressSet sure;
  AddressSet any;
  AddressSet entries;  // code that is surely called or pointed to
};

std::vector<Object> cut_code_into_objects(const Program& program);

// Each appends possible references.
void read_distance_tables(const Program& program, const Targets& targets, std::vector<Reference>& references);
// Gives the bounds of each class's group of tables, within which code may count its way.
std::vector<AddressRange> search_relative_vtables(const Program& program, const Surroundings& around,
                                                  const Targets& targets, std::vector<Reference>& references);
void read_unwind_references(const Program& program, std::vector<Reference>& references);

// Whether a std::type_info starts there.
bool is_type_info(const Image& image, uint64_t address);

// Appends the objects of the sections of constants and of relocated data.
// `unwinder_slots` are the addresses that only unwind and exception tables refer to.
void cut_data_into_objects(const Program& program, const AddressSet& targets,
                           const AddressSet& unwinder_slots, std::span<const AddressRange> structures,
                           std::vector<Object>& objects);

void add_implied_references(const Program& program, const Surroundings& around, const Targets& targets,
                            std::span<const AddressRange> groups, std::span<const Reference> possible_in_code,
                            std::vector<Reference>& references);

// Whether it is data of unknown shape, with a pointer before the first address in it that anything refers to.
bool has_pointer_before_any_target(const Image& image, const AddressSet& targets, const Object& object);

// program.object_uses is filled.
void pin_objects(Program& program, const AddressSet& targets);

// The bytes whose references are gone, in order.
std::vector<AddressRange> cut_sites(const Program& program, std::span<const Cut> cuts);

// The GOT's address, even in a library that has no PLT and so does not state it.
uint64_t offset_table_of(const Image& image);

CodeRange code_of(const Image& image, const Object& object, uint64_t offset_table = 0);

// How many of the first bytes are traps that pruning left, if that is more than padding would be; otherwise
// 0.
uint64_t blanked_length(const Target& target, Bytes code);

inline bool has_earlier_site(const Reference& a, const Reference& b) {
  return a.site < b.site;
}

// Both are in the order of their sites.
void merge_into(std::vector<Reference>& all, const std::vector<Reference>& more);

// Batches have a fixed size, so that the thread count changes nothing.
template <typename Item>
std::vector<std::span<const Item>> in_batches(std::span<const Item> items, size_t size) {
  std::vector<std::span<const Item>> batches;
  for (; !items.empty(); items = items.subspan(batches.back().size()))
    batches.push_back(items.first(std::min(items.size(), size)));
  return batches;
}

}  // namespace tare
