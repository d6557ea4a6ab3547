// A stripped file says little about where one thing ends and the next begins, so the starts come from
// evidence, the surest first:
//   code     symbols and unwind records; elsewhere, whatever is called or pointed to, then jumps that leave
//            the function they are in. Padding stays with the function before it.
//   data     symbols, and every address that code or a relocation refers to.
//   records  each relocation, unwind record and symbol entry is an atom owned by what it describes, since it
//            leaves the file along with that.
#include <algorithm>
#include <array>
#include <utility>

#include "analyzer/program/passes.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

class FunctionIndex {
 public:
  explicit FunctionIndex(const std::vector<AddressRange>& functions)
      : functions_(functions), index_(functions) {}

  bool holds(uint64_t address) const {
    const uint32_t function = index_.find(address);
    return function != no_atom && address < functions_[function].end;
  }

 private:
  const std::vector<AddressRange>& functions_;
  AddressIndex index_;
};

// Code points at a vtable's first method, but the table begins two words earlier: with a zero, and a pointer
// to the type's description unless that was compiled out.
uint64_t start_of_object(const Program& program, uint64_t address) {
  const Image& image = *program.image;
  const Relocation* method = image.relocation_at(address);
  if (method == nullptr || method == image.relocations.data()) return address;
  if (!method->target || !program.is_code_at(*method->target)) return address;
  const Relocation* type = std::prev(method);
  const uint64_t start = address - 2 * image.pointer_size;
  const bool has_type = type->address == address - image.pointer_size && type->target &&
                        !program.is_code_at(*type->target) && image.relocation_at(start) == nullptr;
  const Bytes first = image.bytes_at(start);
  return has_type && first.size() >= 4 && load<uint32_t>(first, 0) == 0 ? start : address;
}

std::vector<uint64_t> targets_outside_functions(const Program& program, const FunctionIndex& functions,
                                                Workers& workers) {
  const Image& image = *program.image;
  const std::vector<std::span<const Reference>> code = in_batches<Reference>(program.references, 1 << 15);
  std::vector<std::vector<uint64_t>> batches(code.size() + 1);
  workers.for_each(batches.size(), [&](size_t batch) {
    std::vector<uint64_t>& addresses = batches[batch];
    if (batch == 0) {
      for (const Relocation& relocation : image.relocations) {
        if (relocation.target) addresses.push_back(*relocation.target);
      }
      for (const UnwindRecord& record : image.unwind_records) addresses.push_back(record.exception_table);
      addresses.insert(addresses.end(), image.init_functions.begin(), image.init_functions.end());
    } else {
      // Most calls go to the same few functions, and need not all be sorted.
      std::array<uint64_t, 1021> recent{};
      for (const Reference& reference : code[batch - 1]) {
        if (reference.is_jump()) continue;
        if (std::exchange(recent[reference.target % recent.size()], reference.target) != reference.target)
          addresses.push_back(reference.target);
      }
    }
    std::erase_if(addresses, [&](uint64_t address) { return functions.holds(address); });
    for (uint64_t& address : addresses) {
      address = program.is_code_at(address) ? image.code_address(address) : start_of_object(program, address);
    }
  });
  std::vector<uint64_t> addresses;
  for (const auto& batch : batches) addresses.insert(addresses.end(), batch.begin(), batch.end());
  return addresses;
}

// A function that is only ever tail-called shows as the target of a jump across another function's start.
void add_tail_call_targets(const Program& program, const FunctionIndex& functions,
                           std::vector<uint64_t>& starts) {
  std::vector<uint64_t> targets;
  for (const Reference& reference : program.references) {
    if (!reference.is_jump() || functions.holds(reference.target)) continue;
    const auto [low, high] = std::minmax<uint64_t>({reference.site, reference.target});
    const auto between = std::ranges::upper_bound(starts, low);
    if (between != starts.end() && *between <= high) targets.push_back(reference.target);
  }
  targets = sorted_set(std::move(targets));
  std::vector<uint64_t> all;
  all.reserve(starts.size() + targets.size());
  std::ranges::set_union(starts, targets, std::back_inserter(all));
  starts = std::move(all);
}

std::vector<uint64_t> find_atom_starts(const Program& program, Workers& workers) {
  const Image& image = *program.image;
  const FunctionIndex functions(program.functions);
  std::vector<uint64_t> starts = targets_outside_functions(program, functions, workers);
  for (const AddressRange& function : program.functions) starts.push_back(function.start);
  if (program.target->has_arm_unwind_tables) {
    for (const UnwindRecord& record : image.unwind_records) starts.push_back(record.address);
  }
  for (const auto* table : {&image.symbols, &image.dynamic_symbols}) {
    for (const Symbol& symbol : *table) {
      if (symbol.names_a_place()) starts.push_back(symbol.address);
    }
  }
  for (const Relocation& relocation : image.relocations) {
    const uint32_t section = program.section_at(relocation.address);
    if (section != no_atom && image.sections[section].role == SectionRole::initialisers) {
      starts.push_back(relocation.address);
    }
  }
  starts = sorted_set(std::move(starts));
  add_tail_call_targets(program, functions, starts);
  return starts;
}

// Bytes of the file that describe what is at an address. A large library has millions, so each is two words.
struct Record {
  Record(Extent extent, uint64_t address)
      : offset(extent.offset), size(std::min<uint64_t>(extent.size, (1 << 24) - 1)), subject(address) {}

  uint64_t offset : 40;
  uint64_t size : 24;
  uint64_t subject;
};

std::vector<Record> find_records(const Image& image) {
  std::vector<Record> records;
  records.reserve(image.relocations.size() +
                  2 * (image.unwind_records.size() + image.symbols.size() + image.dynamic_symbols.size()));
  const auto add_symbol = [&](const Symbol& symbol, uint64_t subject) {
    if (symbol.record.size == 0) return;
    records.emplace_back(symbol.record, subject);
    if (symbol.name.empty()) return;
    const uint64_t name_offset = as_bytes(symbol.name).data() - image.file.bytes.data();
    records.emplace_back(Extent{name_offset, symbol.name.size() + 1}, subject);
  };
  for (const Relocation& relocation : image.relocations) {
    records.emplace_back(relocation.record, relocation.address);
    if (relocation.symbol != 0 && image.dynamic_symbols[relocation.symbol].imported) {
      add_symbol(image.dynamic_symbols[relocation.symbol], relocation.address);
    }
  }
  for (const UnwindRecord& record : image.unwind_records)
    records.emplace_back(record.index_entry, record.address);
  for (const UnwindRecord& record : image.unwind_records) records.emplace_back(record.record, record.address);
  for (const auto* table : {&image.symbols, &image.dynamic_symbols}) {
    for (const Symbol& symbol : *table) {
      if (symbol.located) add_symbol(symbol, symbol.address);
    }
  }
  std::ranges::stable_sort(records, {}, [](const Record& record) { return record.offset; });
  return records;
}

void cut_at_addresses(Program& program, uint32_t index, const std::vector<uint64_t>& starts) {
  const Section& section = program.image->sections[index];
  const uint64_t size = std::max(section.file_size, section.memory_size);
  auto next = std::ranges::lower_bound(starts, section.address);
  for (uint64_t start = 0; start < size;) {
    const bool is_known_start = next != starts.end() && *next - section.address == start;
    if (is_known_start) ++next;
    const uint64_t end = next == starts.end() ? size : std::min(size, *next - section.address);
    program.atoms.push_back({start, end - start, index, is_known_start && section.holds_code()});
    start = end;
  }
}

// An atom's owner may not have been cut yet, so for now it gets its record's index instead.
void cut_at_records(Program& program, uint32_t index, const std::vector<Record>& records) {
  const Section& section = program.image->sections[index];
  uint64_t next = 0;
  const auto add_up_to = [&](uint64_t end) {
    if (end > next) program.atoms.push_back({next, end - next, index});
    next = end;
  };
  auto record =
      std::ranges::lower_bound(records, section.offset, {}, [](const Record& each) { return each.offset; });
  for (; record != records.end() && record->offset - section.offset < section.file_size; ++record) {
    const uint64_t start = record->offset - section.offset;
    if (start < next || record->size == 0) continue;
    add_up_to(start);
    add_up_to(std::min(start + record->size, section.file_size));
    program.atoms.back().owner = record - records.begin();
  }
  add_up_to(std::max(section.file_size, section.memory_size));
}

void index_blocks(Program& program) {
  program.atom_by_block.resize(program.image->sections.size());
  for (const uint32_t section : program.loaded_sections) {
    uint32_t atom = program.first_atom[section];
    for (uint64_t start = 0; start < program.image->sections[section].file_size;
         start += Program::block_size) {
      while (program.atoms[atom].start + program.atoms[atom].size <= start) ++atom;
      program.atom_by_block[section].push_back(atom);
    }
  }
}

}  // namespace

void cut_into_atoms(Program& program, Workers& workers) {
  const Image& image = *program.image;
  std::vector<uint64_t> starts;
  std::vector<Record> records;
  workers.for_each(2, [&](size_t task) {
    if (task == 0) starts = find_atom_starts(program, workers);
    if (task == 1) records = find_records(image);
  });

  program.atoms.reserve(starts.size() + records.size() + 2 * image.sections.size());
  for (uint32_t index = 0; index < image.sections.size(); ++index) {
    program.first_atom.push_back(program.atoms.size());
    if (image.sections[index].role == SectionRole::records) {
      cut_at_records(program, index, records);
    } else {
      cut_at_addresses(program, index, starts);
    }
  }
  program.first_atom.push_back(program.atoms.size());
  index_blocks(program);

  const auto set_owner = [&](uint32_t atom, uint64_t subject) {
    const uint32_t owner = program.atom_at(subject);
    if (owner != no_atom && owner != atom && program.section_of(owner).role != SectionRole::records)
      program.atoms[atom].owner = owner;
  };
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    const uint32_t record = std::exchange(program.atoms[atom].owner, no_atom);
    if (record != no_atom) set_owner(atom, records[record].subject);
  }
  for (const UnwindRecord& record : image.unwind_records) {
    const uint32_t table = record.exception_table == 0 ? no_atom : program.atom_at(record.exception_table);
    if (table != no_atom && !program.is_code(table)) set_owner(table, record.address);
  }
}

}  // namespace tare
