#include "advisor/prune_offer.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/elf/image.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// Of the download saving that is predicted for a rebuild. docs/prune.md has the measurements.
constexpr double pruned_share = 0.9;

// Which nodes an accelerator's own passes make cannot be seen here. So it keeps all its kernels for ops
// outside the standard, and those that move and convert values at its borders.
bool is_kept_anyway(const Registration& kernel) {
  const bool is_accelerated = !kernel.provider.empty() && kernel.provider != "CPUExecutionProvider";
  return kernel.op.name.starts_with("Memcpy") ||
         (is_accelerated && (kernel.op.domain != "ai.onnx" || kernel.op.name == "Cast"));
}

}  // namespace

bool is_prunable_runtime(const Library& library) {
  return library.runtime && (library.runtime->name == "tflite" || library.runtime->name == "onnxruntime");
}

std::optional<std::string> prune_obstacle(const Library& library, const Coverage& coverage) {
  const Image& image = *library.image;
  if (!image.damage.empty()) return image.damage.front();
  if (std::ranges::count(image.sections, ".text", &Section::name) == 0)
    return "it has no section headers, so its code cannot be told from its data";
  if (!library.program || library.runtime->registrations.empty()) return "its kernels could not be read";
  if (!library.runtime->complete) return "some of the code that registers its kernels could not be read";
  std::vector<std::string> missing;
  for (const MissingOp& each : coverage.missing) {
    if (each.certain) missing.push_back(display_name(each.op));
  }
  if (missing.empty()) return std::nullopt;
  return fmt::format("it already lacks {}, which a model needs; {}", join_some(missing, 4),
                     read_prune_note(image) ? "prune the original library instead" : "see tare audit");
}

// An op keeps all its versions and types: they share most of their code.
std::vector<bool> kept_by_prune(const Library& library, const Coverage& coverage) {
  const std::vector<Registration>& kernels = library.runtime->registrations;
  std::vector<bool> kept(kernels.size(), true);
  for (const OpCoverage& op : coverage.ops) {
    if (op.status != OpStatus::unused) continue;
    for (const size_t index : op.registrations) kept[index] = is_kept_anyway(kernels[index]);
  }
  return kept;
}

std::optional<PruneOffer> prune_offer(const Library& library, const LibraryAdvice& advice) {
  const auto saving = saving_of(library, advice);
  if (!is_prunable_runtime(library) || library.runtime->embedded || !saving || saving->bytes == 0 ||
      advice.exported_kernels_kept != 0 || prune_obstacle(library, advice.coverage)) {
    return std::nullopt;
  }
  // What an earlier pruning left of the unused ops is what it could not remove.
  if (read_prune_note(*library.image)) return std::nullopt;
  PruneOffer offer{library.bytes};
  if (saving->download_bytes) {
    offer.download_bytes_after =
        *library.download_bytes -
        static_cast<uint64_t>(pruned_share * static_cast<double>(*saving->download_bytes));
  }
  return offer;
}

std::optional<PruneOffer> prune_offer(const Inventory& inventory, const Library& library,
                                      const LibraryAdvice& advice) {
  const bool can_be_written = inventory.inputs[library.input].kind != "directory" &&
                              (inventory.inputs.size() > 1 || library.path.find("!/") == std::string::npos);
  return can_be_written ? prune_offer(library, advice) : std::nullopt;
}

}  // namespace tare
