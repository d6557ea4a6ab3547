// Three kinds of table hold 32-bit distances in place of pointers, and so have no relocations:
//   a jump table       from its own start, or on 32-bit x86 from the GOT, to the cases of a switch;
//   a lookup table     from its own start to strings or other constants;
//   a relative vtable  from its first entry to functions, as in Chromium's libraries. Before that entry come
//                      the offset of the base class, and the distance to a pointer to the type, or zero.
// Nothing marks where one ends, so each is read for as long as its entries make sense.
#include <algorithm>
#include <cstdlib>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

constexpr uint64_t vtable_header_size = 8;

void read_vtable_atom(const Program& program, uint32_t table, std::vector<Reference>& references) {
  const Bytes bytes = program.bytes_of(table);
  const uint64_t header_size = load<int32_t>(bytes, 0) == 0 ? vtable_header_size : 0;
  const uint64_t start = program.address_of(table);
  for (uint64_t at = header_size; at + 4 <= bytes.size(); at += 4) {
    const auto distance = load<int32_t>(bytes, at);
    if (distance == 0 && at != header_size) continue;  // a function that the optimiser found unused
    const uint64_t pointer = start + header_size + distance;
    if (program.function_at(pointer) == no_atom) return;
    references.emplace_back(start + at, pointer, Encoding::table_entry);
  }
}

class TableReader {
 public:
  TableReader(const Program& program, const Targets& targets, std::vector<Reference>& references)
      : program_(program), image_(*program.image), targets_(targets), references_(references) {}

  void read(const Section& section) {
    const uint64_t got = program_.target->tables_count_from_got ? offset_table_of(image_) : 0;
    const uint64_t end = section.address + section.file_size;
    for (uint64_t start = targets_.any.next(section.address, end); start < end;) {
      const AddressRange own{start, targets_.any.next(start + 1, end)};
      if (start % 4 == 0 && start + 4 <= end) read_table(section, own, got);
      start = own.end;
    }
    // Small numbers can pass for a lookup table, but none leads into a jump table.
    const AddressIndex index(jump_tables_);
    std::erase_if(references_, [&](const Reference& reference) {
      const uint32_t table = index.find(reference.target);
      return table != no_atom && jump_tables_[table].holds(reference.target);
    });
  }

 private:
  // `own` ends at the next possible target, which may be a misreading, so only a sure one ends the table.
  void read_table(const Section& section, AddressRange own, uint64_t got) {
    const Bytes bytes = image_.bytes_of(section).subspan(own.start - section.address);
    const auto read_entries = [&](uint64_t base, auto makes_sense) {
      uint64_t site = own.start;
      for (; site + 4 - own.start <= bytes.size(); site += 4) {
        if (site != own.start && targets_.sure.next(site - 3, site + 1) <= site) break;
        const uint64_t target = base + load<int32_t>(bytes, site - own.start);
        if (!makes_sense(site, target)) break;
        references_.push_back(Reference::possible(site, target, Encoding::table_entry));
        if (site >= own.end) references_.push_back(Reference::possible(own.start, target, Encoding::implied));
      }
      return site;
    };
    read_entries(own.start, [&](uint64_t site, uint64_t target) {
      return is_constant_of(section, target) && (target < own.start || target >= site + 4);
    });
    for (const uint64_t base : {own.start, got}) {
      const uint64_t first_case = base + load<int32_t>(bytes, 0);
      // A case that cannot happen may lie just past the end of its function.
      const bool is_sure = is_in_user_of(own.start, first_case) || is_in_user_of(own.start, first_case - 1);
      if (base == 0 || (!is_sure && !may_be_part_of_function(first_case))) continue;
      const uint64_t end = read_entries(base, [&](uint64_t, uint64_t target) {
        return program_.is_code_at(target) || program_.is_code_at(target - 1);
      });
      if (is_sure) jump_tables_.push_back({own.start, end});
    }
  }

  bool is_constant_of(const Section& table_section, uint64_t target) const {
    if (target - table_section.address < table_section.file_size) return true;
    const uint32_t section = program_.section_at(target);
    return section != no_atom && image_.sections[section].name.starts_with(".data.rel.ro") &&
           target % image_.pointer_size == 0;
  }

  bool is_in_user_of(uint64_t table, uint64_t address) const {
    return program_.is_code_at(address) &&
           std::ranges::binary_search(program_.uses[program_.atom_at(address)], program_.atom_at(table));
  }

  // Such as a cold part. Without unwind records, any code may be one.
  bool may_be_part_of_function(uint64_t address) const {
    return program_.is_code_at(address) &&
           (image_.unwind_records.size() < 8 ||
            !targets_.entries.contains(program_.address_of(program_.atom_at(address))));
  }

  const Program& program_;
  const Image& image_;
  const Targets& targets_;
  std::vector<Reference>& references_;
  std::vector<AddressRange> jump_tables_;  // the sure ones
};

// Code may point to a vtable's header or its first entry, and count from there to the tables of other base
// classes. So every word is tried as a first entry.
class VtableSearch {
 public:
  VtableSearch(const Program& program, const Surroundings& around, const Targets& targets,
               std::vector<Reference>& references)
      : program_(program), around_(around), targets_(targets), references_(references) {}

  // Gives the groups.
  std::vector<AddressRange> search(const Section& section) {
    constexpr uint64_t most_leading_zeros = 8;
    start_ = section.address;
    bytes_ = program_.image->bytes_of(section);
    const AddressRange near_code{around_.code.start, around_.code.end + 4 * most_leading_zeros};
    for (uint64_t at = vtable_header_size + (4 - start_ % 4) % 4; at + 4 <= bytes_.size(); at += 4) {
      if (word(at) == 0 || !near_code.holds(start_ + at + word(at))) continue;
      for (uint64_t first = at; first >= vtable_header_size && at - first <= 4 * most_leading_zeros;
           first -= 4) {
        if (has_header(first) && is_function(start_ + first + word(at))) read_table(first, at);
        if (word(first - 4) != 0) break;
      }
    }
    return std::move(groups_);
  }

 private:
  int32_t word(uint64_t at) const { return load<int32_t>(bytes_, at); }

  static bool is_offset(int32_t number) { return std::abs(int64_t{number}) < 1 << 20 && number % 4 == 0; }

  bool has_header(uint64_t first) const {
    return is_offset(word(first - 8)) &&
           (word(first - 4) == 0 ||
            program_.image->relocation_at(start_ + first + word(first - 4)) != nullptr);
  }

  // One that only a vtable leads to starts no atom, unless it has an unwind record.
  bool is_function(uint64_t pointer) const {
    const uint64_t address = program_.image->code_address(pointer);
    if (!program_.is_code_at(address)) return false;
    const auto after = std::ranges::upper_bound(program_.functions, address, {}, &AddressRange::start);
    return around_.starts.contains(address) || after == program_.functions.begin() ||
           !std::prev(after)->holds(address);
  }

  // Gives where they end. A zero is a function that the optimiser found unused, or the next table's header.
  uint64_t read_entries(uint64_t first, uint64_t at) {
    const auto add = [&](uint64_t site) {
      references_.push_back(
          Reference::possible(start_ + site, start_ + first + word(site), Encoding::table_entry));
    };
    if (word(first - 4) != 0) add(first - 4);
    add(at);
    uint64_t end = at + 4;
    for (at = end; at + 4 <= bytes_.size(); at += 4) {
      if ((word(at) == 0 || word(at - 4) == 0) && targets_.sure.contains(start_ + at)) break;
      if (word(at) == 0) continue;
      if (!is_function(start_ + first + word(at))) break;
      add(at);
      end = at + 4;
    }
    return end;
  }

  // The offsets of virtual bases come before the header. A base class's table goes with the one before it,
  // and any other is of use only if something points to it.
  void read_table(uint64_t first, uint64_t first_used) {
    constexpr uint64_t most_offset_bytes = 1024;
    const uint64_t header = first - vtable_header_size;
    const uint64_t previous_end = groups_.empty() ? 0 : groups_.back().end - start_;
    uint64_t start = header;
    while (start >= previous_end + 4 && header - start < most_offset_bytes && is_offset(word(start - 4)))
      start -= 4;
    if (!groups_.empty() && start <= previous_end && (word(header) != 0 || header < previous_end)) {
      groups_.back().end = std::max(groups_.back().end, start_ + read_entries(first, first_used));
    } else if (targets_.any.next(start_ + start, start_ + first + 1) <= start_ + first) {
      groups_.push_back({start_ + start, start_ + read_entries(first, first_used)});
    }
  }

  const Program& program_;
  const Surroundings& around_;
  const Targets& targets_;
  std::vector<Reference>& references_;
  uint64_t start_ = 0;
  Bytes bytes_;
  std::vector<AddressRange> groups_;
};

}  // namespace

void read_relative_vtables(const Program& program, std::vector<Reference>& references) {
  for (const uint32_t index : program.loaded_sections) {
    const Section& section = program.image->sections[index];
    const Segment* segment = program.image->segment_at(section.address);
    if (section.role != SectionRole::data || segment == nullptr || segment->writable) continue;
    for (uint32_t atom = program.first_atom[index]; atom < program.first_atom[index + 1]; ++atom) {
      if (program.address_of(atom) % 4 == 0 && program.file_size_of(atom) >= 4 &&
          program.atoms[atom].owner == no_atom)
        read_vtable_atom(program, atom, references);
    }
  }
}

void read_distance_tables(const Program& program, const Targets& targets,
                          std::vector<Reference>& references) {
  for (const Section& section : program.image->sections) {
    if (section.role == SectionRole::data && section.name.starts_with(".rodata"))
      TableReader(program, targets, references).read(section);
  }
}

std::vector<AddressRange> search_relative_vtables(const Program& program, const Surroundings& around,
                                                  const Targets& targets,
                                                  std::vector<Reference>& references) {
  std::vector<AddressRange> groups;
  for (const Section& section : program.image->sections) {
    if (section.role == SectionRole::data && !section.variable && !section.holds_exception_tables())
      std::ranges::copy(VtableSearch(program, around, targets, references).search(section),
                        std::back_inserter(groups));
  }
  return groups;
}

}  // namespace tare
