#include "slimmer/prune/library_pruner.h"

#include <algorithm>

#include "analyzer/elf/move_note.h"
#include "analyzer/read_library.h"
#include "analyzer/support/error.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

// One that was moved before leads back to the first original.
std::string move_note_for(const Image& image, const CodeMove* move) {
  std::optional<MoveNote> note = read_move_note(image);
  if (move != nullptr && note) note->to_original = move->map.inverse().followed_by(note->to_original);
  if (move != nullptr && !note) note = {image.build_id, move->map.inverse()};
  return note ? write_move_note(*note) : "";
}

Program with_objects(const Image& image, Workers& workers) {
  Program program = read_program(image, workers);
  find_objects(program, {}, workers);
  return program;
}

std::vector<uint64_t> needs_once_pruned(const Registration& kernel, const PrunedLibrary& pruned) {
  std::vector<uint64_t> needs = kernel.removable.needs;
  if (pruned.move) std::ranges::transform(needs, needs.begin(), std::cref(*pruned.move));
  return sorted_set(std::move(needs));
}

// All that the loader acts on.
bool loads_alike(const Image& before, const Image& after) {
  const auto pointer = [](const Relocation& each) {
    return std::tie(each.address, each.target, each.symbol);
  };
  const auto symbol = [](const Symbol& each) { return std::tie(each.name, each.address, each.exported); };
  return after.damage.empty() && before.needed == after.needed && before.build_id == after.build_id &&
         std::ranges::equal(before.relocations, after.relocations, {}, pointer, pointer) &&
         std::ranges::equal(before.dynamic_symbols, after.dynamic_symbols, {}, symbol, symbol);
}

void check_symbol_names(const Image& before, const Image& after) {
  for (const Relocation& slot : after.relocations) {
    const Relocation* old = slot.symbol == 0 ? nullptr : before.relocation_at(slot.address);
    if (old != nullptr && before.dynamic_symbols[old->symbol].name != after.dynamic_symbols[slot.symbol].name)
      throw Error("once pruned, the pointer at {:#x} would name another symbol", slot.address);
  }
}

}  // namespace

PrunedLibrary prune_kernels(const Library& library, const PrunePlan& plan, const RelinkOptions& options) {
  const Image& image = *library.image;
  const std::vector<Registration>& kernels = library.runtime->registrations;
  PrunedLibrary pruned{image.file, read_prune_note(image).value_or(PruneNote()), plan.is_removed};
  pruned.needed_ops = plan.needed_ops;
  pruned.note.kept_ops.clear();
  for (size_t i = 0; i < kernels.size(); ++i) {
    (plan.is_removed[i] ? pruned.note.removed_ops : pruned.note.kept_ops).insert(kernels[i].op);
  }
  // An op that lost only some of its kernels counts as kept if it is needed.
  std::erase_if(pruned.note.kept_ops, [&](const OpId& op) {
    return pruned.note.removed_ops.contains(op) && !plan.needed_ops.contains(op);
  });
  std::erase_if(pruned.note.removed_ops, [&](const OpId& op) { return pruned.note.kept_ops.contains(op); });
  pruned.note.removed_schemas.insert(plan.removed_schemas.begin(), plan.removed_schemas.end());
  for (const auto& [op, types] : plan.removed_types)
    pruned.note.removed_types[op].insert(types.begin(), types.end());
  pruned.note.dropped_parts.insert(plan.dropped_parts.names.begin(), plan.dropped_parts.names.end());
  if (!plan.changes_anything()) return pruned;

  Relinked relinked = relink(*library.program, plan.cuts, options);
  pruned.move = relinked.move;
  pruned.obstacle = relinked.obstacle;
  pruned.note.tare_version = TARE_VERSION;
  pruned.note.blanked_bytes += relinked.blanked_bytes;
  const std::string notes = write_prune_note(pruned.note) + move_note_for(image, pruned.move.get());
  pruned.file = make_blob(std::move(relinked.file).finish(prune_note_section, notes));
  return pruned;
}

PrunedLibrary strip_and_pack(const Library& library, int min_sdk, Workers& workers) {
  const Image& image = *library.image;
  if (!image.damage.empty()) throw Error("{}", image.damage.front());
  if (!can_scan(image.cpu)) throw Error("tare cannot read {} code", library.abi);
  Relinked relinked = relink(with_objects(image, workers), {}, {RelinkOptions::Layout::tables, min_sdk});
  if (!relinked.obstacle.empty()) throw Error("{}", relinked.obstacle);
  const Blob file = make_blob(std::move(relinked.file).finish("", ""));
  const Image after = read_image(file);
  if (!loads_alike(image, after)) throw Error("once packed, it would not load as it did");
  const bool is_better = file.bytes.size() < image.file.bytes.size() ||
                         after.segments.front().alignment > image.segments.front().alignment;
  return {is_better ? file : image.file};
}

Library check_pruned(const Library& original, const PrunedLibrary& pruned, Workers& workers) {
  std::vector<Diagnostic> diagnostics;
  AnalysisRequest request;
  if (original.runtime) request.limits.steps = original.runtime->step_limit;
  Library after = read_library(original.path, pruned.file, request, workers, diagnostics);
  // It takes the original's place, where the libraries that need it will look.
  after.input = original.input;
  after.app = original.app;
  after.location = original.location;
  if (!after.image->damage.empty()) throw Error("once pruned, {}", after.image->damage.front());
  if (!original.runtime) return after;
  check_symbol_names(*original.image, *after.image);
  if (pruned.move && after.program && !after.program->objects.empty()) {
    check_move(*original.program, *pruned.move, *after.program);
  } else if (pruned.move) {
    check_move(*original.program, *pruned.move, with_objects(*after.image, workers));
  }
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
    if (pruned.is_removed[i]) {
      // One with no cuts went with its optional part, whose code may yet seem to be in use.
      if (!same.empty() && !kernels[i].removable.cuts.empty()) fail("still has");
      continue;
    }
    // One that could not be cut may have gone with a resolver that nothing uses.
    if (same.empty() && !pruned.needed_ops.contains(kernels[i].op)) continue;
    if (same.empty()) fail("would lack");
    const std::vector<uint64_t> needs = needs_once_pruned(kernels[i], pruned);
    if (std::ranges::none_of(
            same, [&](const Registration& each) { return sorted_set(each.removable.needs) == needs; }))
      fail("would have another kernel for");
  }
  return after;
}

}  // namespace tare
