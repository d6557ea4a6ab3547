#include "advisor/savings/prune_offer.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/savings/saving_rules.h"
#include "advisor/savings/savings.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// Dead code and strings, and the records that describe anything dead.
Removal blanked_atoms(const Program& program, const Liveness& liveness) {
  Removal removal{std::vector<bool>(program.atoms.size())};
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    const uint32_t owner = program.atoms[atom].owner;
    const uint32_t subject = owner == no_atom ? atom : owner;
    if (program.section_of(atom).memory_size == 0) continue;
    const uint32_t object = program.object_at(program.address_of(subject));
    if (liveness.contains(object) || (subject == atom && !program.objects[object].is_blanked_when_dead()))
      continue;
    removal.is_removed[atom] = true;
    removal.bytes += program.file_size_of(atom);
  }
  return removal;
}

}  // namespace

bool is_prunable_runtime(const Library& library) {
  return saving_rules(library).can_be_pruned;
}

std::optional<std::string> prune_obstacle(const Library& library, const Coverage& coverage) {
  const Image& image = *library.image;
  if (!image.damage.empty()) return image.damage.front();
  if (!library.program || library.runtime->registrations.empty()) return "its kernels could not be read";
  if (auto obstacle = rewrite_obstacle(*library.program)) return obstacle;
  if (!library.runtime->complete) return "some of the code that registers its kernels could not be read";
  std::vector<std::string> missing;
  for (const MissingOp& each : coverage.missing) {
    if (each.certain) missing.push_back(display_name(each.op));
  }
  if (missing.empty()) return std::nullopt;
  return fmt::format("it already lacks {}, which a model needs; {}", join_some(missing, 4),
                     read_prune_note(image) ? "prune the original library instead" : "see tare audit");
}

std::optional<Saving> price_pruning(const Library& library, const Needs& needs, const Coverage& coverage,
                                    Workers& workers) {
  if (!is_prunable_runtime(library) || library.runtime->embedded || !coverage.known ||
      prune_obstacle(library, coverage))
    return std::nullopt;
  const PrunePlan plan = plan_pruning(library, needs, coverage);
  if (!plan.changes_anything()) return std::nullopt;
  const Program& program = *library.program;
  const Removal removal = blanked_atoms(program, mark(program, plan.cuts, Goal::rewrite));
  if (removal.bytes == 0) return std::nullopt;
  Saving saving{removal.bytes};
  if (const auto download = library.download_bytes)
    saving.download_bytes = *download - download_after(library, removal, {}, *download, workers);
  return saving;
}

std::optional<PruneOffer> prune_offer(const Library& library, const LibraryAdvice& advice) {
  if (!advice.pruning) return std::nullopt;
  PruneOffer offer{library.bytes};
  if (library.download_bytes && advice.pruning->download_bytes)
    offer.download_bytes_after = *library.download_bytes - *advice.pruning->download_bytes;
  return offer;
}

std::optional<PruneOffer> prune_offer(const Inventory& inventory, const Library& library,
                                      const LibraryAdvice& advice) {
  const bool can_be_written = inventory.inputs[library.input].kind != InputKind::directory &&
                              (inventory.inputs.size() > 1 || library.location.archives.empty());
  return can_be_written ? prune_offer(library, advice) : std::nullopt;
}

}  // namespace tare
