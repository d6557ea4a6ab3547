// What a compiler flag saves cannot be read from a binary, so these rungs carry over what it saved in a real
// build (analyzer/data/lever_effects.tsv). Flags act on all code, so their saving is a share of the library.
// Type limits act only on the kernels, and a minimal build drops a fixed amount of code: scaling either by
// the whole library would promise savings from accelerators, which they do not touch.
#include "advisor/ladder.h"

#include <algorithm>

#include "advisor/optional_parts.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

double number(std::string_view text) {
  return std::stod(std::string(text));
}

bool is_open(std::string_view lever, const Library& library, const Needs& needs) {
  const bool minimal = library.runtime->features.contains("minimal");
  if (lever == "dtypes")
    return std::ranges::none_of(needs.ops, [](const Need& need) { return need.types.empty(); });
  if (lever == "minimal")
    return !minimal && std::ranges::all_of(needs.models, [](auto* model) { return model->format == "ort"; });
  // Upstream builds its minimal releases for size already, and all its Android releases with LTO.
  if (lever == "os") return !minimal;
  return library.runtime->name != "onnxruntime" || !library.android;
}

void add_rough_rung(std::vector<Rung>& ladder, std::string_view lever, const Library& library,
                    const Needs& needs, uint64_t kernel_bytes) {
  if (!is_open(lever, library, needs) || std::ranges::count(ladder, lever, &Rung::lever) != 0) return;
  for (const auto& row : upstream_rows("lever_effects.tsv")) {
    if (row[0] != library.runtime->name || row[1] != lever) continue;
    const std::string_view acts_on = row[2];
    const Rung last = ladder.back();
    const auto size = static_cast<double>(last.bytes_after);
    const double before = number(row[3]);
    double extent = size;  // how many of this library's bytes are like those measured
    if (acts_on == "kernels") extent = std::min(size, static_cast<double>(kernel_bytes));
    if (acts_on == "fixed") extent = std::min(size, before);
    if (extent == 0) continue;

    const auto after = [&](uint64_t now, double measured_ratio) {
      return static_cast<uint64_t>(static_cast<double>(now) * (1 - extent / size * (1 - measured_ratio)));
    };
    Rung rung{std::string(lever), after(last.bytes_after, number(row[4]) / before), {}, Basis::rough};
    if (last.download_bytes_after)
      rung.download_bytes_after = after(*last.download_bytes_after, number(row[6]) / number(row[5]));
    ladder.push_back(rung);
  }
}

}  // namespace

void extend_ladder(std::vector<Rung>& ladder, const Library& library, const Needs& needs,
                   uint64_t kernel_bytes, std::vector<OptionalPart> parts) {
  if (ladder.empty()) return;
  add_rough_rung(ladder, "dtypes", library, needs, kernel_bytes);
  std::erase_if(parts, [](const OptionalPart& part) { return part.runs_by_default; });
  if (!parts.empty()) ladder.push_back(without_parts(ladder.back(), parts));
  for (const std::string_view lever : {"minimal", "os", "lto"})
    add_rough_rung(ladder, lever, library, needs, kernel_bytes);
}

Rung without_parts(const Rung& rung, std::span<const OptionalPart> parts) {
  const Saving saving = saving_without(parts);
  Rung next{"components", rung.bytes_after - std::min(saving.bytes, rung.bytes_after), {}, rung.basis};
  if (const auto download = rung.download_bytes_after; download && saving.download_bytes)
    next.download_bytes_after = *download - std::min(*saving.download_bytes, *download);
  return next;
}

const Rung* without_unused_code(const Library& library, const LibraryAdvice& advice) {
  if (advice.ladder.empty()) return nullptr;
  const auto types = std::ranges::find(advice.ladder, "dtypes", &Rung::lever);
  const bool lists_types = !library.runtime->element_types.empty() && types != advice.ladder.end();
  return lists_types ? &*types : &advice.ladder.front();
}

Saving saving_at(const Library& library, const Rung& rung) {
  Saving saving{library.bytes - std::min(library.bytes, rung.bytes_after)};
  if (const auto now = library.download_bytes; now && rung.download_bytes_after)
    saving.download_bytes = *now - std::min(*now, *rung.download_bytes_after);
  return saving;
}

uint64_t minimal_build_saving() {
  for (const auto& row : upstream_rows("lever_effects.tsv"))
    if (row[0] == "onnxruntime" && row[1] == "minimal")
      return static_cast<uint64_t>(number(row[3]) - number(row[4]));
  return 0;
}

}  // namespace tare
