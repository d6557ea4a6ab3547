#include "advisor/size/labelling.h"
#include "analyzer/program/components/components.h"

namespace tare {

Labelling label_components(LibraryView& view) {
  const Program& program = view.named_program();
  const Image& image = view.image;
  const Components components = find_components(program);
  Labelling labelling(image);
  for (const std::string& name : components.names) labelling.add({name, true});
  const uint32_t shared = labelling.add({"[shared by several components]"});
  for (uint32_t index = 0; index < image.sections.size(); ++index) {
    const uint32_t unattributed = labelling.add(unattributed_label(image.sections[index]));
    for (uint32_t atom = program.first_atom[index]; atom < program.first_atom[index + 1]; ++atom) {
      const uint32_t owner = components.of_atom[atom];
      labelling.mark(index, program.atoms[atom].start,
                     owner == Components::unknown  ? unattributed
                     : owner == Components::shared ? shared
                                                   : owner);
    }
  }
  return labelling;
}

}  // namespace tare
