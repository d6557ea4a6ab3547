#include "advisor/diff/snapshot_tree.h"

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

Breakdown entries_of(const Snapshot& snapshot, bool is_unpacked) {
  std::map<std::string_view, uint64_t> memory_sizes;
  for (const Snapshot::Binary& library : snapshot.libraries)
    memory_sizes[library.path] = library.sections.vm_bytes;
  Breakdown breakdown;
  breakdown.is_unpacked = is_unpacked && !snapshot.overhead.empty();
  const auto add = [&](const std::string& name, uint64_t bytes) {
    const uint64_t vm_bytes = memory_sizes.contains(name) ? memory_sizes[name] : 0;
    breakdown.total.children.push_back({.name = name, .bytes = bytes, .vm_bytes = vm_bytes});
    breakdown.total.bytes += bytes;
    breakdown.total.vm_bytes += vm_bytes;
  };
  for (const Snapshot::File& file : snapshot.files) {
    if (is_unpacked ? !file.holds_files : file.depth == 0)
      add(file.path, is_unpacked ? file.sizes.unpacked : file.sizes.stored);
  }
  for (const Overhead& overhead : snapshot.overhead) {
    if (!is_unpacked) add("[" + overhead.kind + "]", overhead.bytes);
  }
  return breakdown;
}

}  // namespace

Breakdown tree_of(const Snapshot& snapshot, const BreakdownRequest& request, Workers& workers) {
  const std::string wanted = join(request.dimensions, ",");
  if (snapshot.tree) {
    if (snapshot.tree->dimensions == request.dimensions) return snapshot.tree->breakdown;
    throw Error("{}: it was saved with -d {}, so it cannot be compared by {}", snapshot.source,
                join(snapshot.tree->dimensions, ","), wanted);
  }
  if (wanted == "entries") return entries_of(snapshot, request.unpacked);
  if (snapshot.inventory) return break_down(*snapshot.inventory, request, workers);
  if (wanted == "sections" && snapshot.kind == InputKind::library && snapshot.libraries.size() == 1)
    return {snapshot.libraries[0].sections};
  throw Error("{}: a saved audit cannot be broken down by {}; save `tare size -d {} -n 0 --format json`",
              snapshot.source, wanted, wanted);
}

SizeRow symbols_of(const Snapshot& snapshot, const Snapshot::Binary& library,
                   const std::vector<std::string>& debug_files, Workers& workers) {
  Inventory alone;
  alone.libraries = {snapshot.inventory->libraries[&library - snapshot.libraries.data()]};
  alone.libraries[0].input = 0;
  alone.entries = {{.path = alone.libraries[0].path, .bytes = library.bytes}};
  return break_down(alone, {.dimensions = {"symbols"}, .debug_files = debug_files}, workers).total;
}

}  // namespace tare
