// A build without a component has none of the functions that evidently belong to it, nor what only they
// reach. Its other code cannot simply be counted: a template that it shares with the rest lies in just one of
// them.
#include "advisor/savings/optional_parts.h"

#include <algorithm>

#include "advisor/needs/neighbours.h"
#include "advisor/savings/part_requests.h"
#include "advisor/savings/saving_rules.h"
#include "advisor/savings/savings.h"
#include "analyzer/program/components/components.h"

namespace tare {
namespace {

std::vector<Cut> cuts_of_rebuild(const Library& library, std::span<const uint32_t> exports,
                                 const std::vector<bool>& kept) {
  std::vector<Cut> cuts = drop_exports_but(*library.program, exports);
  for (size_t i = 0; i < kept.size(); ++i) {
    if (!kept[i]) library.runtime->registrations[i].removable.append_omitted_edges(cuts);
  }
  return cuts;
}

std::vector<uint32_t> atoms_that_neighbours_import(const Inventory& inventory, const Library& library) {
  const std::vector<const Library*> neighbours = neighbours_of(inventory, library);
  return exported_atoms(*library.program,
                        [&](std::string_view name) { return importer_among(neighbours, name) != nullptr; });
}

}  // namespace

std::vector<OptionalPart> price_optional_parts(const Inventory& inventory, const Library& library,
                                               std::span<const uint32_t> exports,
                                               const std::vector<bool>& kept, Workers& workers) {
  const Instance& runtime = *library.runtime;
  std::vector<PartSwitch> present;
  std::ranges::copy_if(saving_rules(library).optional_parts, std::back_inserter(present),
                       [&](const PartSwitch& each) { return runtime.features.contains(each.feature); });
  if (present.empty() || runtime.embedded) return {};

  const Program& program = *library.program;
  const Components components = find_components(program);
  const std::vector<uint32_t> imported = atoms_that_neighbours_import(inventory, library);
  const std::vector<Cut> earlier_cuts = cuts_of_rebuild(library, exports, kept);
  const Liveness before = mark(program, earlier_cuts, Goal::predict_rebuild);
  std::vector<OptionalPart> parts(present.size());
  workers.for_each(present.size(), [&](size_t index) {
    const PartSwitch& part = present[index];
    const uint32_t component = std::ranges::find(components.names, part.component) - components.names.begin();
    const auto is_gone = [&](uint32_t atom) {
      return components.is_evident[atom] && components.of_atom[atom] == component;
    };
    const bool is_linked = std::ranges::any_of(imported, is_gone);
    if (is_linked && part.drop == nullptr) return;
    std::vector<Cut> cuts = earlier_cuts;
    for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
      if (is_gone(atom)) cuts.emplace_back(OmitAtom{atom});
    }

    const Liveness after = mark(program, cuts, Goal::predict_rebuild);
    Removal removal{std::vector<bool>(program.atoms.size())};
    for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
      if (!before.contains(atom) || after.contains(atom)) continue;
      removal.is_removed[atom] = true;
      removal.bytes += program.file_size_of(atom);
    }
    parts[index] = {std::string(part.feature.name),
                    std::string(part.component),
                    {removal.bytes},
                    part.runs_by_default,
                    part.drop != nullptr,
                    is_linked,
                    find_part_requests(inventory, library, part.feature.name)};
    if (const auto download = library.download_bytes)
      parts[index].saving.download_bytes =
          *download - download_after(library, removal, {}, *download, workers);
  });
  std::erase_if(parts, [](const OptionalPart& part) { return part.saving.bytes == 0; });
  std::ranges::stable_sort(parts, std::greater(), [](const OptionalPart& part) { return part.saving.bytes; });
  return parts;
}

Saving saving_without(std::span<const OptionalPart> parts) {
  Saving total{0, 0};
  for (const OptionalPart& part : parts) {
    total.bytes += part.saving.bytes;
    total.download_bytes = total.download_bytes && part.saving.download_bytes
                               ? std::optional(*total.download_bytes + *part.saving.download_bytes)
                               : std::nullopt;
  }
  return total;
}

}  // namespace tare
