// Bytes go to a source file on the surest evidence there is:
//   1. DWARF: each unit's code ranges, its variables, and its own share of the debug sections.
//   2. The symbol table, which lists each file's local symbols after the file's name. That reaches the
//      libraries that were linked in with no debug information.
//   3. Link order: a symbol between two of one file is that file's too.
// A name from 2 or 3 alone is marked as inferred.
#include <algorithm>

#include "advisor/size/labelling.h"
#include "analyzer/elf/dwarf.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr uint32_t no_unit = UINT32_MAX;

// Addresses, or offsets in a debug section, and the label that they get.
struct UnitRange {
  uint64_t start;
  uint64_t size;
  uint32_t label;
};

// Where claims overlap, as those for folded functions do, the earlier one keeps its bytes.
std::vector<UnitRange> without_overlaps(std::vector<UnitRange> claims) {
  std::ranges::stable_sort(claims, {}, &UnitRange::start);
  std::vector<UnitRange> kept;
  uint64_t covered = 0;
  for (const UnitRange& claim : claims) {
    const uint64_t start = std::max(claim.start, covered);
    if (claim.start + claim.size <= start) continue;
    covered = claim.start + claim.size;
    kept.push_back({start, covered - start, claim.label});
  }
  return kept;
}

uint32_t label_in(const std::vector<UnitRange>& claims, uint64_t address) {
  const auto after = std::ranges::upper_bound(claims, address, {}, &UnitRange::start);
  if (after == claims.begin()) return no_unit;
  return address - std::prev(after)->start < std::prev(after)->size ? std::prev(after)->label : no_unit;
}

std::vector<CompileUnit> read_units(LibraryView& view) {
  const Image& source = view.named().debug ? *view.named().debug : view.image;
  const auto note = [&](std::string message) {
    view.diagnostics.push_back({view.library.path, std::move(message)});
  };
  if (!has_dwarf(source)) {
    note(std::ranges::any_of(view.named().image->symbols, &Symbol::is_source_file)
             ? "it has no DWARF, so compile units are inferred from its symbol table"
             : "it has no DWARF, so its compile units are unknown; give its unstripped copy with "
               "--debug-file");
    return {};
  }
  Dwarf dwarf = read_dwarf(source, view.workers);
  if (!dwarf.damage.empty()) {
    note(fmt::format("it has DWARF, but {} cannot be read: {}", dwarf.units.empty() ? "that" : "part of that",
                     dwarf.damage));
  }
  return std::move(dwarf.units);
}

class UnitLabeller {
 public:
  explicit UnitLabeller(LibraryView& view) : view_(view), units_(read_units(view)), labelling_(view.image) {
    for (const CompileUnit& unit : units_) labelling_.add({unit.name});
  }

  Labelling label() {
    std::vector<UnitRange> code;
    std::vector<UnitRange> variables;
    for (uint32_t unit = 0; unit < units_.size(); ++unit) {
      for (const Extent& range : units_[unit].code) code.push_back({range.offset, range.size, unit});
      for (const uint64_t address : units_[unit].variables) variables.push_back({address, 1, unit});
    }
    code_ = without_overlaps(std::move(code));
    variables_ = without_overlaps(std::move(variables));
    const std::vector<UnitRange> loaded = add_places(code_);

    padding_ = labelling_.add({"[padding]"});
    for (uint32_t index = 0; index < view_.image.sections.size(); ++index) {
      const Section& section = view_.image.sections[index];
      if (section.memory_size != 0) {
        mark_claims(index, section.address, loaded);
      } else {
        mark_claims(index, 0, claims_on_debug_section(section));
      }
    }
    if (view_.charges_records) charge_records(view_.named_program(), labelling_);
    return std::move(labelling_);
  }

 private:
  uint32_t stated_owner(uint64_t address) const {
    const uint32_t unit = label_in(code_, address);
    return unit != no_unit ? unit : label_in(variables_, address);
  }

  // DWARF does not list vtables. The first method is most often the class's own destructor.
  uint32_t owner_of_methods(uint64_t vtable, uint64_t size) const {
    const std::vector<Relocation>& relocations = view_.image.relocations;
    auto slot = std::ranges::lower_bound(relocations, vtable, {}, &Relocation::address);
    for (; slot != relocations.end() && slot->address - vtable < size; ++slot) {
      if (const uint32_t unit = slot->target ? label_in(code_, *slot->target) : no_unit; unit != no_unit)
        return unit;
    }
    return no_unit;
  }

  // The unit that a file symbol stands for, if DWARF puts one of the file's symbols in a unit of that name.
  uint32_t label_of_file(std::string_view name, std::span<const Symbol> locals) {
    for (const Symbol& symbol : locals) {
      const uint32_t unit = symbol.located ? stated_owner(symbol.address) : no_unit;
      if (unit != no_unit && base_name(units_[unit].name) == base_name(name)) return unit;
    }
    return labelling_.add({std::string(name), true});
  }

  std::vector<UnitRange> claims_of_local_symbols() {
    const std::vector<Symbol>& symbols = view_.named().image->symbols;
    const auto ends_group = [](const Symbol& symbol) { return symbol.is_source_file || !symbol.is_local; };
    std::vector<UnitRange> claims;
    for (auto file = symbols.begin(); file != symbols.end(); ++file) {
      if (!file->is_source_file || file->name.empty()) continue;
      const std::span<const Symbol> locals(file + 1, std::find_if(file + 1, symbols.end(), ends_group));
      const uint32_t label = label_of_file(file->name, locals);
      for (const Symbol& symbol : locals) {
        if (symbol.located && !symbol.name.empty()) claims.push_back({symbol.address, 1, label});
      }
    }
    return without_overlaps(std::move(claims));
  }

  // Adds a claim for each symbol that lies outside DWARF's code ranges.
  std::vector<UnitRange> add_places(std::vector<UnitRange> claims) {
    const std::vector<Place>& places = view_.places();
    const std::vector<UnitRange> locals = claims_of_local_symbols();
    const auto address_of = [&](size_t i) {
      return view_.image.sections[places[i].section].address + places[i].start;
    };
    std::vector<uint32_t> owners(places.size());
    size_t last_owned = SIZE_MAX;
    for (size_t i = 0; i < places.size(); ++i) {
      owners[i] = stated_owner(address_of(i));
      if (owners[i] == no_unit) owners[i] = label_in(locals, address_of(i));
      if (owners[i] == no_unit && places[i].name.starts_with("_ZTV"))
        owners[i] = owner_of_methods(address_of(i), places[i].size);
      if (owners[i] == no_unit) continue;
      if (last_owned != SIZE_MAX && owners[last_owned] == owners[i] &&
          places[last_owned].section == places[i].section)
        std::fill(owners.begin() + last_owned, owners.begin() + i, owners[i]);
      last_owned = i;
    }
    for (size_t i = 0; i < places.size(); ++i) {
      if (owners[i] == no_unit || label_in(code_, address_of(i)) != no_unit) continue;
      uint64_t size = places[i].size;
      if (const auto next = std::ranges::upper_bound(code_, address_of(i), {}, &UnitRange::start);
          next != code_.end())
        size = std::min(size, next->start - address_of(i));
      claims.push_back({address_of(i), size, owners[i]});
    }
    return without_overlaps(std::move(claims));
  }

  std::vector<UnitRange> claims_on_debug_section(const Section& section) const {
    const bool is_info = section.name == ".debug_info";
    if (view_.named().debug || section.is_compressed || (!is_info && section.name != ".debug_line"))
      return {};
    std::vector<UnitRange> claims;
    for (uint32_t unit = 0; unit < units_.size(); ++unit) {
      const Extent& part = is_info ? units_[unit].info : units_[unit].lines;
      claims.push_back({part.offset, part.size, unit});
    }
    return without_overlaps(std::move(claims));
  }

  // The section's first byte is at `base`, as the claims count.
  void mark_claims(uint32_t index, uint64_t base, const std::vector<UnitRange>& claims) {
    const Section& section = view_.image.sections[index];
    const uint64_t size = std::max(section.file_size, section.memory_size);
    const uint32_t unattributed = labelling_.add(unattributed_label(section));
    labelling_.mark(index, 0, unattributed);
    auto claim = std::ranges::upper_bound(claims, base, {},
                                          [](const UnitRange& each) { return each.start + each.size; });
    for (; claim != claims.end() && std::max(claim->start, base) - base < size; ++claim) {
      labelling_.mark(index, std::max(claim->start, base) - base, claim->label);
      const uint64_t end = claim->start + claim->size - base;
      if (end >= size) return;
      const uint64_t next = claim + 1 == claims.end() ? size : std::min(size, claim[1].start - base);
      const bool is_padding = section.holds_code() && next - end < most_padding;
      if (!is_padding || !view_.charges_records)
        labelling_.mark(index, end, is_padding ? padding_ : unattributed);
    }
  }

  LibraryView& view_;
  std::vector<CompileUnit> units_;  // their labels have the same indices
  Labelling labelling_;
  std::vector<UnitRange> code_;
  std::vector<UnitRange> variables_;
  uint32_t padding_ = 0;
};

}  // namespace

Labelling label_compile_units(LibraryView& view) {
  if (!view.image.is_object) return UnitLabeller(view).label();
  const auto file = std::ranges::find_if(view.image.symbols, &Symbol::is_source_file);
  const bool is_stated = file != view.image.symbols.end() && !file->name.empty();
  return label_whole(view.image,
                     {std::string(is_stated ? file->name : base_name(view.library.path)), !is_stated});
}

}  // namespace tare
