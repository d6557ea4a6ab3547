#include "slimmer/prune/library_pruner.h"

#include <algorithm>

#include "analyzer/read_library.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/drop_pages.h"

namespace tare {

LibraryPruner::LibraryPruner(const Library& library, Workers& workers)
    : library_(library),
      registry_(library.runtime->name == "tflite" ? read_tflite_registry(library)
                                                  : read_onnxruntime_registry(library)) {
  const bool patches_code = std::ranges::any_of(
      library.image->relocations,
      [&](const Relocation& relocation) { return library.program->is_code_at(relocation.address); });
  if (patches_code) throw Error("the loader rewrites its code (text relocations)");
  pieces_ = build_piece_graph(*library.program, registry_.variables, workers);
}

PrunedLibrary LibraryPruner::prune(const std::vector<bool>& kept, bool drops_pages) const {
  const Image& image = *library_.image;
  const std::vector<Registration>& kernels = library_.runtime->registrations;
  const Unregistration edits = registry_.unregister(kept);
  PrunedLibrary pruned{image.file, read_prune_note(image).value_or(PruneNote()), edits.is_removed};
  pruned.note.kept_ops.clear();
  for (size_t i = 0; i < kernels.size(); ++i) {
    (edits.is_removed[i] ? pruned.note.removed_ops : pruned.note.kept_ops).insert(kernels[i].op);
    if (library_.runtime->name == "tflite" && !edits.is_removed[i] &&
        kernels[i].last_version == kernels[i].first_version &&
        std::ranges::count(kernels, kernels[i].op, &Registration::op) == 1) {
      pruned.note.single_version_ops.insert(kernels[i].op);
    }
    if (!kept[i] && !edits.is_removed[i]) pruned.stuck_ops.insert(kernels[i].op);
  }
  // An op that lost only some providers' kernels can no longer be relied on.
  std::erase_if(pruned.note.kept_ops, [&](const OpId& op) { return pruned.note.removed_ops.contains(op); });
  if (std::ranges::count(edits.is_removed, true) == 0) return pruned;

  ElfEditor file(image);
  const Blanked blanked = blank(image, pieces_, find_live_pieces(pieces_, edits), edits, file);
  if (drops_pages) pruned.dropped_bytes = drop_dead_pages(blanked, file);
  pruned.note.tare_version = TARE_VERSION;
  pruned.note.blanked_bytes += blanked.bytes;
  pruned.file = make_blob(std::move(file).finish(prune_note_section, write_prune_note(pruned.note)));
  return pruned;
}

Library LibraryPruner::check(const PrunedLibrary& pruned, Workers& workers) const {
  std::vector<Diagnostic> diagnostics;
  Library after = read_library(library_.path, pruned.file,
                               {.limits = {.steps = library_.runtime->step_limit}}, workers, diagnostics);
  if (!after.image->damage.empty()) throw Error("once pruned, {}", after.image->damage.front());
  const std::vector<Registration> none;
  const std::vector<Registration>& found = after.runtime ? after.runtime->registrations : none;
  const std::vector<Registration>& kernels = library_.runtime->registrations;
  const auto identity_of = [](const Registration& kernel) { return identity(kernel); };
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (std::ranges::binary_search(found, identity(kernels[i]), {}, identity_of) != pruned.is_removed[i])
      continue;
    throw Error("its registering code was not understood: once pruned, it {} {}",
                pruned.is_removed[i] ? "still has" : "would lack", display_name(kernels[i].op));
  }
  if (after.program && registry_.has_same_kernels && !registry_.has_same_kernels(*after.program))
    throw Error("its registering code was not understood: once pruned, an op would get another kernel");
  return after;
}

}  // namespace tare
