// What a compiler flag saves cannot be read from a binary, so these forecasts carry over what it saved in a
// real build (the runtime's data/lever_effects.tsv). Flags act on all code, so their saving is a share of the
// library. Type limits act only on the kernels, and a minimal build drops a fixed amount of code: scaling
// either by the whole library would promise savings from accelerators, which they do not touch.
#include "advisor/savings/ladder.h"

#include <algorithm>
#include <utility>

#include "advisor/savings/optional_parts.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

double number(std::string_view text) {
  return std::stod(std::string(text));
}

uint64_t scaled(uint64_t size, uint64_t after, uint64_t before) {
  return before == 0 ? size : size * after / before;
}

bool is_open(std::string_view lever, const Library& library, const Needs& needs) {
  const SavingRules& rules = saving_rules(library);
  if (!rules.has_lever_effects) return false;
  if (lever == "dtypes")
    return std::ranges::none_of(needs.ops, [](const Need& need) { return need.types.empty(); });
  return rules.is_lever_open == nullptr || rules.is_lever_open(lever, library, needs);
}

void add_rough_forecast(std::vector<Forecast>& ladder, std::string_view lever, const Library& library,
                        const Needs& needs, uint64_t kernel_bytes) {
  if (!is_open(lever, library, needs) || std::ranges::count(ladder, lever, &Forecast::lever) != 0) return;
  for (const auto& row : table_rows(file_of(*library.runtime->definition, "data/lever_effects.tsv"))) {
    const bool suits =
        row.size() == 6 || (library.runtime->features.contains({row[6]}) && library.abi == row[7]);
    if (row[0] != lever || !suits) continue;
    const std::string_view acts_on = row[1];
    const Forecast last = ladder.back();
    const auto size = static_cast<double>(last.bytes_after);
    const double before = number(row[2]);
    double extent = size;  // how many of this library's bytes are like those measured
    if (acts_on == "kernels") extent = std::min(size, static_cast<double>(kernel_bytes));
    if (acts_on == "fixed") extent = std::min(size, before);
    if (extent == 0) continue;

    const auto after = [&](uint64_t now, double measured_ratio) {
      return static_cast<uint64_t>(static_cast<double>(now) * (1 - extent / size * (1 - measured_ratio)));
    };
    Forecast forecast{std::string(lever), after(last.bytes_after, number(row[3]) / before), {}, Basis::rough};
    if (last.download_bytes_after)
      forecast.download_bytes_after = after(*last.download_bytes_after, number(row[5]) / number(row[4]));
    return ladder.push_back(forecast);
  }
}

}  // namespace

void extend_ladder(std::vector<Forecast>& ladder, const Library& library, const Needs& needs,
                   uint64_t kernel_bytes, std::vector<OptionalPart> parts) {
  if (ladder.empty()) return;
  add_rough_forecast(ladder, "dtypes", library, needs, kernel_bytes);
  std::erase_if(parts, [](const OptionalPart& part) { return part.runs_by_default; });
  if (!parts.empty()) ladder.push_back(without_parts(ladder.back(), parts));
  for (const std::string_view lever : {"minimal", "os", "lto"})
    add_rough_forecast(ladder, lever, library, needs, kernel_bytes);
}

Forecast without_parts(const Forecast& forecast, std::span<const OptionalPart> parts) {
  const Saving saving = saving_without(parts);
  Forecast next{
      "components", forecast.bytes_after - std::min(saving.bytes, forecast.bytes_after), {}, forecast.basis};
  if (const auto download = forecast.download_bytes_after; download && saving.download_bytes)
    next.download_bytes_after = *download - std::min(*saving.download_bytes, *download);
  return next;
}

const Forecast* without_unused_code(const Library& library, const LibraryAdvice& advice) {
  if (advice.ladder.empty()) return nullptr;
  const auto types = std::ranges::find(advice.ladder, "dtypes", &Forecast::lever);
  const bool lists_types = !library.runtime->element_types.empty() && types != advice.ladder.end();
  return lists_types ? &*types : &advice.ladder.front();
}

std::optional<Forecast> expected_size(const std::vector<Forecast>& ladder, std::set<std::string> levers,
                                      const Features& features, std::span<const OptionalPart> dropped) {
  if (ladder.empty() || !levers.contains("ops")) return std::nullopt;
  if (levers.contains("components") && !features.contains(feature::webgpu) &&
      !features.contains(feature::telemetry))
    levers.insert("minimal");
  Forecast result = ladder.front();
  const auto drop_parts = [&] {
    if (!dropped.empty()) result = without_parts(result, std::exchange(dropped, {}));
  };
  for (size_t i = 1; i < ladder.size(); ++i) {
    const Forecast& before = ladder[i - 1];
    const Forecast& forecast = ladder[i];
    if (forecast.lever != "dtypes") drop_parts();
    if (forecast.lever == "components" || !levers.contains(forecast.lever)) continue;
    result.lever = forecast.lever;
    result.basis = forecast.basis;
    result.bytes_after = scaled(result.bytes_after, forecast.bytes_after, before.bytes_after);
    auto& download = result.download_bytes_after;
    if (download && forecast.download_bytes_after && before.download_bytes_after)
      download = scaled(*download, *forecast.download_bytes_after, *before.download_bytes_after);
  }
  drop_parts();
  return result;
}

Saving saving_at(const Library& library, const Forecast& forecast) {
  Saving saving{library.bytes - std::min(library.bytes, forecast.bytes_after)};
  if (const auto now = library.download_bytes; now && forecast.download_bytes_after)
    saving.download_bytes = *now - std::min(*now, *forecast.download_bytes_after);
  return saving;
}

}  // namespace tare
