#include "slimmer/prune/library_pruner.h"

#include <algorithm>

#include "analyzer/read_library.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/relink.h"

namespace tare {

PrunedLibrary prune_kernels(const Library& library, const PrunePlan& plan, bool drops_pages) {
  const Image& image = *library.image;
  const std::vector<Registration>& kernels = library.runtime->registrations;
  PrunedLibrary pruned{image.file, read_prune_note(image).value_or(PruneNote()), plan.is_removed};
  pruned.note.kept_ops.clear();
  for (size_t i = 0; i < kernels.size(); ++i) {
    (plan.is_removed[i] ? pruned.note.removed_ops : pruned.note.kept_ops).insert(kernels[i].op);
  }
  // An op that lost only some providers' kernels can no longer be relied on.
  std::erase_if(pruned.note.kept_ops, [&](const OpId& op) { return pruned.note.removed_ops.contains(op); });
  for (const auto& [op, types] : plan.removed_types)
    pruned.note.removed_types[op].insert(types.begin(), types.end());
  pruned.note.dropped_parts.insert(plan.dropped_parts.names.begin(), plan.dropped_parts.names.end());
  if (!plan.changes_anything()) return pruned;

  Relinked relinked = relink(*library.program, plan.cuts, drops_pages);
  pruned.dropped_bytes = relinked.dropped_bytes;
  pruned.note.tare_version = TARE_VERSION;
  pruned.note.blanked_bytes += relinked.blanked_bytes;
  pruned.file = make_blob(std::move(relinked.file).finish(prune_note_section, write_prune_note(pruned.note)));
  return pruned;
}

Library check_pruned(const Library& original, const PrunedLibrary& pruned, Workers& workers) {
  std::vector<Diagnostic> diagnostics;
  Library after = read_library(original.path, pruned.file,
                               {.limits = {.steps = original.runtime->step_limit}}, workers, diagnostics);
  if (!after.image->damage.empty()) throw Error("once pruned, {}", after.image->damage.front());
  const std::vector<Registration> none;
  const std::vector<Registration>& found = after.runtime ? after.runtime->registrations : none;
  const std::vector<Registration>& kernels = original.runtime->registrations;
  const auto identity_of = [](const Registration& kernel) { return identity(kernel); };
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto same = std::ranges::equal_range(found, identity(kernels[i]), {}, identity_of);
    const auto fail = [&](std::string_view what) {
      throw Error("its registering code was not understood: once pruned, it {} {}", what,
                  display_name(kernels[i].op));
    };
    if (same.empty() != pruned.is_removed[i]) fail(same.empty() ? "would lack" : "still has");
    if (!same.empty() && same.front().removable.needs != kernels[i].removable.needs)
      fail("would have another kernel for");
  }
  return after;
}

}  // namespace tare
