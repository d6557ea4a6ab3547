#include <fmt/core.h>

#include <algorithm>

#include "advisor/size/labelling.h"

namespace tare {

Labelling label_sections(LibraryView& view) {
  Labelling labelling(view.image);
  for (uint32_t index = 0; index < view.image.sections.size(); ++index) {
    const std::string& own = view.image.sections[index].name;
    const std::string name(view.image.is_object ? section_group(own) : own);
    labelling.mark(index, 0, labelling.add({name.empty() ? "[unnamed section]" : name}));
  }
  return labelling;
}

// A segment's label has the segment's index.
Labelling label_segments(LibraryView& view) {
  const std::vector<Segment>& segments = view.image.segments;
  Labelling labelling(view.image);
  for (const Segment& segment : segments) {
    labelling.add({fmt::format("LOAD #{} [R{}{}]", labelling.labels.size(), segment.writable ? "W" : "",
                               segment.executable ? "X" : "")});
  }
  const uint32_t outside = labelling.add({view.image.is_object ? "[not linked]" : "[not loaded]"});
  for (uint32_t index = 0; index < view.image.sections.size(); ++index) {
    const Section& section = view.image.sections[index];
    const bool is_in_file = section.file_size != 0;
    const uint64_t size = std::max(section.file_size, section.memory_size);
    for (uint64_t start = 0; start < size;) {
      const uint64_t at = (is_in_file ? section.offset : section.address) + start;
      uint32_t label = outside;
      uint64_t length = size - start;
      for (uint32_t each = 0; each < segments.size() && label == outside; ++each) {
        const uint64_t first = is_in_file ? segments[each].offset : segments[each].address;
        const uint64_t extent = is_in_file ? segments[each].file_size : segments[each].memory_size;
        if (at < first) {
          length = std::min(length, first - at);
        } else if (at - first < extent) {
          label = each, length = std::min(length, extent - (at - first));
        }
      }
      labelling.mark(index, start, label);
      start += length;
    }
  }
  return labelling;
}

}  // namespace tare
