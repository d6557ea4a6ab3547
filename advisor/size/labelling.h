#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/elf/debug_files.h"
#include "analyzer/elf/places.h"
#include "analyzer/inventory.h"
#include "analyzer/program/program.h"

namespace tare {

// In code, a gap shorter than this between two functions is alignment.
constexpr uint64_t most_padding = 64;

struct Label {
  std::string name;  // in brackets if it stands for bytes with no owner
  bool inferred = false;
  bool is_address = false;  // the name only says where the bytes are
  std::vector<std::string> aliases;

  bool has_owner() const { return !name.starts_with('['); }
};

// One way of naming every byte of a library. Each section, of the file or of memory only, is cut into runs.
class Labelling {
 public:
  struct Run {
    uint64_t start;  // from the start of its section; it lasts until the next
    uint32_t label;
  };

  explicit Labelling(const Image& image) : runs(image.sections.size()) {}

  uint32_t add(Label label) {
    labels.push_back(std::move(label));
    return labels.size() - 1;
  }

  // Marks go in order within a section, from 0. A second mark at one place replaces the first.
  void mark(uint32_t section, uint64_t start, uint32_t label) {
    std::vector<Run>& marks = runs[section];
    if (!marks.empty() && marks.back().start == start) marks.pop_back();
    if (marks.empty() || marks.back().label != label) marks.push_back({start, label});
  }

  uint32_t label_at(uint32_t section, uint64_t offset) const;

  std::vector<Label> labels;  // two may be equal
  std::vector<std::vector<Run>> runs;
};

// What a dimension may look at. Each costly part is made when first asked for.
class LibraryView {
 public:
  LibraryView(const Inventory& all, const Library& one, Workers& threads)
      : inventory(all), library(one), image(*one.image), workers(threads), program_(one.program) {}

  const Program& program();

  // The library with every name that can be found for it, and the atoms that those names refine.
  const NamedImage& named();
  const Program& named_program();
  const std::vector<Place>& places();

  const Inventory& inventory;
  const Library& library;
  const Image& image;
  Workers& workers;
  DebugFiles* debug_files = nullptr;
  bool charges_records = false;
  bool keeps_mangled = false;
  std::vector<Diagnostic> diagnostics;

 private:
  std::shared_ptr<const Program> program_;
  std::optional<NamedImage> named_;
  std::optional<Program> named_program_;
  std::optional<std::vector<Place>> places_;
};

// Each section as a whole under one label.
Labelling label_whole(const Image& image, Label label);

// "[unattributed .rodata]", or "[.eh_frame]" for a table that describes the rest.
Label unattributed_label(const Section& section);

// Gives each unwind record, exception table, relocation and symbol entry the label of what it describes, and
// unnamed data the label of its only user.
void charge_records(const Program& program, Labelling& labelling);

Labelling label_segments(LibraryView& view);
Labelling label_sections(LibraryView& view);
Labelling label_symbols(LibraryView& view);
Labelling label_namespaces(LibraryView& view);
Labelling label_inner_namespaces(LibraryView& view);
Labelling label_templates(LibraryView& view);
Labelling label_dtypes(LibraryView& view);
Labelling label_compile_units(LibraryView& view);
Labelling label_components(LibraryView& view);
Labelling label_ops(LibraryView& view);

}  // namespace tare
