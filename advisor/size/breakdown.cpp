// Each dimension names every byte of a library on its own. Laying the chosen ones over each other cuts the
// file into pieces with one name per dimension, and each piece is added along its path in a tree.
#include "advisor/size/breakdown.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>
#include <utility>

#include "advisor/size/file_part.h"
#include "advisor/size/size_tree.h"
#include "analyzer/package/static_archive.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

// It looks inside libraries, other files or both; or it names whole files.
struct Dimension {
  std::string_view name;
  Labelling (*label)(LibraryView&) = nullptr;
  std::string FilePart::* part_name = nullptr;
  std::vector<std::string> (*name_files)(const Inventory&) = nullptr;

  bool looks_inside() const { return label != nullptr || part_name != nullptr; }
};

constexpr Dimension dimensions[] = {
    {.name = "entries", .name_files = name_entries},
    {.name = "modules", .name_files = name_modules},
    {.name = "abis", .name_files = name_abis},
    {.name = "categories", .name_files = name_categories},
    {.name = "types", .name_files = name_types},
    {.name = "packages", .part_name = &FilePart::package},
    {.name = "tensors", .part_name = &FilePart::tensor},
    {"segments", label_segments},
    {"sections", label_sections},
    {"symbols", label_symbols},
    {"namespaces", label_namespaces},
    {"templates", label_templates},
    {"dtypes", label_dtypes, &FilePart::type},
    {"compileunits", label_compile_units},
    {"components", label_components},
    {"ops", label_ops, &FilePart::op},
};

std::vector<Dimension> choose_dimensions(const std::vector<std::string>& names) {
  std::vector<Dimension> chosen;
  for (const std::string& name : names) {
    const auto* found = std::ranges::find(dimensions, name, &Dimension::name);
    if (found == std::end(dimensions)) throw Error("there is no dimension {}", name);
    const bool is_repeated = std::ranges::count(chosen, name, &Dimension::name) != 0;
    chosen.push_back(*found);
    if (is_repeated && found->label == label_namespaces) chosen.back().label = label_inner_namespaces;
  }
  return chosen;
}

// One level of the tree, for one library.
struct Level {
  std::vector<std::vector<Labelling::Run>> runs;
  std::vector<uint32_t> ids;  // of its labels, in the tree
  std::vector<bool> is_real_name;
  size_t next_run = 0;
  uint32_t label = 0;

  // Moves to the run at `start`, and returns where it ends, if before `end`.
  uint64_t advance(size_t section, uint64_t start, uint64_t end) {
    if (start == 0) next_run = 0;
    const std::vector<Labelling::Run>& marks = runs[section];
    while (next_run < marks.size() && marks[next_run].start <= start) label = marks[next_run++].label;
    return next_run < marks.size() ? std::min(end, marks[next_run].start) : end;
  }
};

uint64_t memory_size_of(const Image& image) {
  uint64_t size = 0;
  for (const Segment& segment : image.segments) size += segment.memory_size;
  for (const Section& section : image.sections) size += image.is_object ? section.memory_size : 0;
  return size;
}

// The row of a file that `dimension` cannot look into.
std::string name_of_unread(const Dimension& dimension, const Entry* entry) {
  if (entry != nullptr && entry->path.ends_with(static_archive_overhead))
    return std::string(static_archive_overhead);
  const bool is_native = entry != nullptr && (entry->type == "elf" || entry->category == Category::native);
  if (dimension.label == nullptr) return is_native ? "[native code]" : "[other files]";
  return is_native ? "[native code not read]" : "[not native code]";
}

// A library's labellings. One that another breakdown wants too is kept for it.
class Labellings {
 public:
  Labellings(LibraryView& view, bool is_shared) : view_(view), is_shared_(is_shared) {}

  LibraryView& view() const { return view_; }

  Labelling of(const Dimension& dimension) {
    if (!is_shared_) return dimension.label(view_);
    const auto found = made_.find(dimension.label);
    if (found != made_.end()) return found->second;
    return made_.emplace(dimension.label, dimension.label(view_)).first->second;
  }

 private:
  LibraryView& view_;
  bool is_shared_;
  std::unordered_map<decltype(Dimension::label), Labelling> made_;
};

class Summer {
 public:
  Summer(const Inventory& inventory, const BreakdownRequest& request, Breakdown& breakdown)
      : inventory_(inventory),
        chosen_(choose_dimensions(request.dimensions)),
        is_unpacked_(request.unpacked || looks_inside()),
        tree_(request),
        breakdown_(breakdown) {
    for (const Dimension& dimension : chosen_) {
      if (dimension.name_files != nullptr) file_names_[dimension.name] = dimension.name_files(inventory);
    }
  }

  bool looks_inside() const { return std::ranges::any_of(chosen_, &Dimension::looks_inside); }
  bool is_unpacked() const { return is_unpacked_; }

  // What a segment maps is in memory, whether or not a section claims it.
  void add_library(Labellings& labellings, const Entry& entry) {
    LibraryView& view = labellings.view();
    const Image& image = view.image;
    std::vector<Level> levels;
    levels.reserve(chosen_.size());
    for (const Dimension& dimension : chosen_) levels.push_back(make_level(dimension, labellings, entry));
    Level segments{label_segments(view).runs};
    std::vector<uint64_t> mapped(image.segments.size() + 1);
    std::vector<uint32_t> path(levels.size());
    for (size_t index = 0; index < image.sections.size(); ++index) {
      const Section& section = image.sections[index];
      const uint64_t size = std::max(section.file_size, section.memory_size);
      for (uint64_t start = 0, end = 0; start < size; start = end) {
        end = segments.advance(index, start, size);
        bool is_named = true;
        for (size_t depth = 0; depth < levels.size(); ++depth) {
          Level& level = levels[depth];
          end = level.advance(index, start, end);
          path[depth] = level.ids[level.label];
          is_named &= level.is_real_name[level.label];
        }
        const uint64_t bytes = section.file_size == 0 ? 0 : end - start;
        const bool is_loaded =
            image.is_object ? section.memory_size != 0 : segments.label < image.segments.size();
        mapped[segments.label] += end - start;
        if (tree_.add(path, bytes, is_loaded ? end - start : 0) && section.role == SectionRole::code) {
          breakdown_.code_bytes += bytes;
          breakdown_.named_code_bytes += is_named ? bytes : 0;
        }
      }
    }
    for (size_t index = 0; index < image.segments.size(); ++index) {
      if (mapped[index] >= image.segments[index].memory_size) continue;
      for (size_t depth = 0; depth < levels.size(); ++depth) {
        path[depth] = chosen_[depth].label == nullptr          ? levels[depth].ids[0]
                      : chosen_[depth].label == label_segments ? levels[depth].ids[index]
                                                               : tree_.intern({"[padding]"});
      }
      tree_.add(path, 0, image.segments[index].memory_size - mapped[index]);
    }
  }

  // `entry` is null for a package's overhead.
  void add_file(const std::string& name, const Entry* entry, uint64_t bytes, uint64_t vm_bytes) {
    std::vector<FilePart> parts;
    for (const Dimension& dimension : chosen_) {
      if (entry == nullptr || dimension.part_name == nullptr || !parts.empty()) continue;
      parts = dimension.part_name == &FilePart::package ? split_packages(*entry)
                                                        : split_models(inventory_, *entry);
    }
    if (parts.empty()) parts.push_back({.bytes = bytes});
    for (const FilePart& part : parts) {
      std::vector<uint32_t> path;
      for (const Dimension& dimension : chosen_) {
        if (!dimension.looks_inside()) {
          if (entry != nullptr || path.empty())
            path.push_back(tree_.intern({entry != nullptr ? file_name(dimension, *entry) : name}));
        } else if (dimension.part_name != nullptr && !(part.*dimension.part_name).empty()) {
          path.push_back(tree_.intern({part.*dimension.part_name}));
        } else if (path.empty()) {  // below its own row, such a file has nothing more to show
          path.push_back(tree_.intern({name_of_unread(dimension, entry)}));
        }
      }
      tree_.add(path, part.bytes, std::exchange(vm_bytes, 0), part.classes, part.methods);
    }
  }

  void finish() {
    for (const Overhead& overhead : inventory_.overhead) {
      if (!is_unpacked_) add_file("[" + overhead.kind + "]", nullptr, overhead.bytes, 0);
    }
    breakdown_.is_unpacked = is_unpacked_ && !inventory_.overhead.empty();
    breakdown_.total = tree_.rows();
    breakdown_.filtered_out_bytes = tree_.filtered_out_bytes();
  }

 private:
  const std::string& file_name(const Dimension& dimension, const Entry& entry) const {
    return file_names_.at(dimension.name)[&entry - inventory_.entries.data()];
  }

  Level make_level(const Dimension& dimension, Labellings& labellings, const Entry& entry) {
    Labelling labelling =
        dimension.label != nullptr
            ? labellings.of(dimension)
            : label_whole(labellings.view().image,
                          {dimension.part_name != nullptr ? "[native code]" : file_name(dimension, entry)});
    Level level{std::move(labelling.runs)};
    for (Label& label : labelling.labels) {
      level.is_real_name.push_back(dimension.label == label_dtypes ||
                                   (label.has_owner() && !label.is_address));
      level.ids.push_back(tree_.intern(std::move(label)));
    }
    return level;
  }

  const Inventory& inventory_;
  std::vector<Dimension> chosen_;
  bool is_unpacked_;
  std::map<std::string_view, std::vector<std::string>> file_names_;  // by dimension, then by entry
  SizeTree tree_;
  Breakdown& breakdown_;
};

bool holds_next_entry(const std::vector<Entry>& entries, size_t index) {
  return index + 1 < entries.size() && entries[index + 1].depth > entries[index].depth;
}

}  // namespace

std::vector<std::string> dimension_names() {
  std::vector<std::string> names;
  names.reserve(std::size(dimensions));
  for (const Dimension& dimension : dimensions) names.emplace_back(dimension.name);
  return names;
}

Breakdown break_down(const Inventory& inventory, const BreakdownRequest& request, Workers& workers) {
  return std::move(break_down_each(inventory, {request}, workers).front());
}

std::vector<Breakdown> break_down_each(const Inventory& inventory,
                                       const std::vector<BreakdownRequest>& requests, Workers& workers) {
  std::vector<Breakdown> breakdowns(requests.size());
  std::deque<Summer> summers;
  for (size_t i = 0; i < requests.size(); ++i) summers.emplace_back(inventory, requests[i], breakdowns[i]);
  const BreakdownRequest& naming = requests.front();
  DebugFiles debug_files(naming.debug_files, inventory.inputs);

  std::multimap<std::pair<std::string_view, uint64_t>, const Library*> libraries;
  for (const Library& library : inventory.libraries)
    libraries.emplace(std::pair(std::string_view(library.path), library.bytes), &library);
  std::vector<Diagnostic> diagnostics;
  for (size_t i = 0; i < inventory.entries.size(); ++i) {
    const Entry& entry = inventory.entries[i];
    const auto found = libraries.extract({entry.path, entry.bytes});
    std::optional<LibraryView> view;
    std::optional<Labellings> labellings;
    if (found) {
      view.emplace(inventory, *found.mapped(), workers);
      view->debug_files = &debug_files;
      view->charges_records = naming.charges_records;
      view->keeps_mangled = naming.keeps_mangled;
      labellings.emplace(*view, summers.size() > 1);
    }
    for (Summer& summer : summers) {
      if (summer.is_unpacked() ? holds_next_entry(inventory.entries, i) : entry.depth > 0) continue;
      if (labellings && summer.looks_inside()) {
        summer.add_library(*labellings, entry);
      } else {
        summer.add_file(entry.path, &entry, summer.is_unpacked() ? entry.bytes : entry.stored_bytes,
                        view ? memory_size_of(view->image) : 0);
      }
    }
    if (view) std::ranges::move(view->diagnostics, std::back_inserter(diagnostics));
  }
  for (Summer& summer : summers) summer.finish();
  for (Breakdown& breakdown : breakdowns) {
    breakdown.diagnostics = diagnostics;
    breakdown.unused_debug_files = debug_files.unused();
  }
  return breakdowns;
}

}  // namespace tare
