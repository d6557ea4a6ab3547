// A symbol names exactly the bytes that its table gives it, as nm counts them. Code that no symbol covers is
// still cut into functions, which are named by their address. Namespaces, templates and dtypes are the same
// cuts under other names.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "advisor/size/labelling.h"
#include "analyzer/elf/cxx_names.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/ml/runtime.h"

namespace tare {
namespace {

// Where functions and variables are known to start, in order. With a symbol table, the unwind records add the
// little that is missing, and no code needs to be read.
std::vector<uint64_t> find_starts(LibraryView& view, bool names_addresses) {
  std::vector<uint64_t> starts;
  const auto has_no_size = [](const Place& place) { return place.size == 0; };
  if (!view.image.symbols.empty() || view.named().debug ||
      (!names_addresses && std::ranges::none_of(view.places(), has_no_size))) {
    for (const UnwindRecord& record : view.image.unwind_records) starts.push_back(record.address);
    return starts;
  }
  const Program& program = view.named_program();
  for (const uint32_t section : program.loaded_sections) {
    for (uint32_t atom = program.first_atom[section]; atom < program.first_atom[section + 1]; ++atom) {
      if (program.atoms[atom].is_function || !program.is_code(atom))
        starts.push_back(program.address_of(atom));
    }
  }
  std::ranges::sort(starts);
  return starts;
}

class PlaceLabeller {
 public:
  // A place's label has the place's index.
  PlaceLabeller(LibraryView& view, const std::function<Label(const Place&)>& name, bool names_addresses)
      : view_(view),
        places_(view.places()),
        starts_(find_starts(view, names_addresses)),
        names_addresses_(names_addresses),
        labelling_(view.image) {
    constexpr size_t batch = 512;
    labelling_.labels.resize(places_.size());
    view.workers.for_each((places_.size() + batch - 1) / batch, [&](size_t index) {
      for (size_t i = index * batch; i < std::min(places_.size(), (index + 1) * batch); ++i)
        labelling_.labels[i] = name(places_[i]);
    });
    padding_ = labelling_.add({"[padding]"});
  }

  Labelling label() {
    for (uint32_t index = 0; index < view_.image.sections.size(); ++index) label_section(index);
    if (view_.charges_records && !view_.image.is_object) charge_records(view_.named_program(), labelling_);
    return std::move(labelling_);
  }

 private:
  void label_section(uint32_t index) {
    const Section& section = view_.image.sections[index];
    const uint32_t unattributed = labelling_.add(unattributed_label(section));
    labelling_.mark(index, 0, unattributed);
    auto place = std::ranges::lower_bound(places_, index, {}, &Place::section);
    for (uint64_t at = 0; at < section.memory_size;) {
      const bool is_place = place != places_.end() && place->section == index && place->start == at;
      if (is_place && place->size != 0) {
        labelling_.mark(index, at, place - places_.begin());
        at += place++->size;
        continue;
      }
      const auto next_place = is_place ? std::next(place) : place;
      const auto next_start = std::ranges::upper_bound(starts_, section.address + at);
      uint64_t end = section.memory_size;
      if (next_place != places_.end() && next_place->section == index) end = next_place->start;
      if (next_start != starts_.end()) end = std::clamp(*next_start - section.address, at + 1, end);

      if (is_place) {
        labelling_.mark(index, at, place++ - places_.begin());
      } else if (section.role == SectionRole::code &&
                 std::ranges::binary_search(starts_, section.address + at)) {
        const std::string name = fmt::format("function at {:#x}", section.address + at);
        labelling_.mark(index, at, names_addresses_ ? labelling_.add({name, true, true}) : unattributed);
      } else if (at == 0 || !section.holds_code() || end - at >= most_padding) {
        labelling_.mark(index, at, unattributed);
      } else if (!view_.charges_records) {
        labelling_.mark(index, at, padding_);
      }
      at = end;
    }
  }

  LibraryView& view_;
  const std::vector<Place>& places_;
  std::vector<uint64_t> starts_;
  bool names_addresses_;
  Labelling labelling_;
  uint32_t padding_;
};

Labelling label_type_groups(LibraryView& view, const Runtime& runtime) {
  const Program& program = view.program();
  const TypeGroups groups = runtime.group_by_types(program);
  Labelling labelling(view.image);
  std::vector<uint32_t> labels;
  labels.reserve(groups.names.size());
  for (const std::string& name : groups.names)
    labels.push_back(
        labelling.add({name, labels.size() >= groups.first_inferred && view.image.symbols.empty()}));
  for (uint32_t atom = 0; atom < groups.group_of_atom.size(); ++atom)
    labelling.mark(program.atoms[atom].section, program.atoms[atom].start,
                   labels[groups.group_of_atom[atom]]);
  return labelling;
}

// `part` picks a row's name from a symbol's; `otherwise` is the row for those that have no such part.
Labelling label_by_part(LibraryView& view, const std::function<std::string(const CxxName&)>& part,
                        std::string_view otherwise) {
  const auto name = [&](const Place& place) {
    std::string text = part(parse_cxx_name(without_suffixes(place.name)));
    return Label{text.empty() ? std::string(otherwise) : std::move(text)};
  };
  return PlaceLabeller(view, name, false).label();
}

}  // namespace

Labelling label_symbols(LibraryView& view) {
  const auto spell = [&](std::string_view symbol) {
    return view.keeps_mangled ? std::string(symbol) : demangle(without_suffixes(symbol));
  };
  const auto name = [&](const Place& place) {
    Label label{spell(place.name), place.size == 0};
    for (const std::string_view alias : place.aliases) {
      if (std::string text = spell(alias); text != label.name) label.aliases.push_back(std::move(text));
    }
    return label;
  };
  return PlaceLabeller(view, name, true).label();
}

Labelling label_namespaces(LibraryView& view) {
  return label_by_part(view, [](const CxxName& name) { return name.scope(1); }, "[global namespace]");
}

Labelling label_inner_namespaces(LibraryView& view) {
  const auto part = [](const CxxName& name) {
    return name.parts.size() == 1 ? name.c_prefix() : name.scope(2);
  };
  return label_by_part(view, part, "[no prefix]");
}

Labelling label_templates(LibraryView& view) {
  return label_by_part(view, &CxxName::template_name, "[not a template]");
}

Labelling label_dtypes(LibraryView& view) {
  for (const Runtime* runtime : known_runtimes()) {
    if (runtime->group_by_types != nullptr && runtime->recognise(view.image))
      return label_type_groups(view, *runtime);
  }
  const auto part = [&](const CxxName& name) { return name.dtypes(view.image.pointer_size); };
  return label_by_part(view, part, "[no dtype]");
}

}  // namespace tare
