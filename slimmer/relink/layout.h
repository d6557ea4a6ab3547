// Gives sections their addresses and their places in the file, and the segments their bounds.
#pragma once

#include <optional>
#include <vector>

#include "slimmer/relink/elf_editor.h"

namespace tare {

enum class Placement : uint8_t {
  fixed,    // it keeps its address
  movable,  // within its segment
  absent,   // it takes no room
};

struct LayoutRequest {
  std::vector<Elf64_Shdr> sections;  // with their new sizes. Their addresses give their order
  std::vector<Placement> placements;
  bool keeps_header = false;  // at its address
  uint64_t page_size = 0;
  AddressRange gap;  // if not empty, its segment ends within it, and a read-only one starts where it ends
};

struct Layout {
  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Phdr> segments;
  uint64_t file_size = 0;  // up to the end of the last section

  uint64_t offset_of(uint64_t address) const;  // which a segment holds
};

// Nothing if there is no room, or segments with different rights would share a page.
std::optional<Layout> lay_out(const ElfEditor& file, const LayoutRequest& request);

inline uint64_t align_down(uint64_t value, uint64_t step) {
  return step == 0 ? value : value / step * step;
}
inline uint64_t align_up(uint64_t value, uint64_t step) {
  return step == 0 ? value : align_down(value + step - 1, step);
}

}  // namespace tare
