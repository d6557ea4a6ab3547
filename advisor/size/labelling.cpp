#include "advisor/size/labelling.h"

#include <algorithm>
#include <utility>

namespace tare {
namespace {

constexpr uint32_t nobody = UINT32_MAX;

// For each atom, the label that it should take in place of its own, or nobody.
std::vector<uint32_t> find_charges(const Program& program, const Labelling& labelling) {
  constexpr uint32_t several = nobody - 1;
  std::vector<uint32_t> labels;
  labels.reserve(program.atoms.size());
  for (const Atom& atom : program.atoms) labels.push_back(labelling.label_at(atom.section, atom.start));
  const auto name_of = [&](uint32_t label) -> const std::string& { return labelling.labels[label].name; };
  const auto has_owner = [&](uint32_t label) {
    return label < several && labelling.labels[label].has_owner();
  };

  std::vector<uint32_t> charged(program.atoms.size(), nobody);
  for (uint32_t user = 0; user < program.atoms.size(); ++user) {
    for (const uint32_t atom : program.uses[user]) {
      if (program.section_of(atom).role != SectionRole::data || has_owner(labels[atom])) continue;
      const uint32_t earlier = charged[atom];
      const bool is_alone =
          earlier == nobody || (earlier != several && name_of(earlier) == name_of(labels[user]));
      charged[atom] = is_alone ? labels[user] : several;
    }
  }
  for (uint32_t& label : charged) label = has_owner(label) ? label : nobody;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    const uint32_t owner = program.atoms[atom].owner;
    if (owner != no_atom) charged[atom] = has_owner(labels[owner]) ? labels[owner] : charged[owner];
  }
  return charged;
}

}  // namespace

uint32_t Labelling::label_at(uint32_t section, uint64_t offset) const {
  return std::prev(std::ranges::upper_bound(runs[section], offset, {}, &Run::start))->label;
}

const Program& LibraryView::program() {
  if (!program_) program_ = std::make_shared<Program>(read_program(image, workers));
  return *program_;
}

const NamedImage& LibraryView::named() {
  if (!named_) named_ = add_names(library.path, library.image, debug_files, diagnostics);
  return *named_;
}

const Program& LibraryView::named_program() {
  if (named().image.get() == &image) return program();
  if (!named_program_) named_program_ = read_program(*named().image, workers);
  return *named_program_;
}

const std::vector<Place>& LibraryView::places() {
  if (!places_) places_ = find_places(*named().image);
  return *places_;
}

Labelling label_whole(const Image& image, Label label) {
  Labelling labelling(image);
  const uint32_t whole = labelling.add(std::move(label));
  for (uint32_t section = 0; section < image.sections.size(); ++section) labelling.mark(section, 0, whole);
  return labelling;
}

Label unattributed_label(const Section& section) {
  if (section.name.starts_with('[')) return {section.name};
  const std::string name(section_group(section.name));
  return {section.role == SectionRole::records ? "[" + name + "]" : "[unattributed " + name + "]"};
}

void charge_records(const Program& program, Labelling& labelling) {
  const std::vector<uint32_t> charged = find_charges(program, labelling);
  for (uint32_t index = 0; index < program.image->sections.size(); ++index) {
    const std::vector<Labelling::Run> before = std::exchange(labelling.runs[index], {});
    auto run = before.begin();
    uint32_t own = nobody;
    for (uint32_t atom = program.first_atom[index]; atom < program.first_atom[index + 1]; ++atom) {
      const Atom& piece = program.atoms[atom];
      labelling.mark(index, piece.start, charged[atom] != nobody ? charged[atom] : own);
      for (; run != before.end() && run->start < piece.start + piece.size; ++run) {
        own = run->label;
        if (charged[atom] == nobody) labelling.mark(index, run->start, own);
      }
    }
  }
}

}  // namespace tare
