#include "advisor/breakdown/labelling.h"
#include "analyzer/components/components.h"

namespace tare {

Labelling label_components(LibraryView& view) {
  const Graph& graph = view.named_graph();
  const Image& image = view.image;
  const Components components = find_components(graph);
  Labelling labelling(image);
  for (const std::string& name : components.names) labelling.add({name, true});
  const uint32_t shared = labelling.add({"[shared by several components]"});
  for (uint32_t index = 0; index < image.sections.size(); ++index) {
    const uint32_t unattributed = labelling.add(unattributed_label(image.sections[index]));
    for (uint32_t atom = graph.first_atom[index]; atom < graph.first_atom[index + 1]; ++atom) {
      const uint32_t owner = components.of_atom[atom];
      labelling.mark(index, graph.atoms[atom].start,
                     owner == Components::unknown  ? unattributed
                     : owner == Components::shared ? shared
                                                   : owner);
    }
  }
  return labelling;
}

}  // namespace tare
