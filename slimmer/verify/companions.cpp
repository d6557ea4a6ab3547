#include "slimmer/verify/companions.h"

#include <algorithm>

#include "advisor/needs/needs.h"
#include "advisor/needs/neighbours.h"
#include "analyzer/analyze.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/place_files.h"
#include "slimmer/verify/runner.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

bool are_partners(const Library& one, const Library& other) {
  return is_drivable(one) && is_drivable(other) && one.abi == other.abi &&
         (runtime_of(one)->host == runtime_of(other) || runtime_of(other)->host == runtime_of(one));
}

}  // namespace

Inventory read_spares(const std::vector<std::string>& paths, const Limits& limits, Workers& workers) {
  if (paths.empty()) return {};
  Inventory spares =
      analyze({.inputs = paths, .download_sizes = false, .map_kernels = false, .limits = limits}, workers);
  for (size_t input = 0; input < spares.inputs.size(); ++input) {
    if (std::ranges::count(spares.libraries, input, &Library::input) == 0)
      throw Error("--with {}: it holds no native library", spares.inputs[input].path);
  }
  return spares;
}

// A runtime by itself comes before one within an SDK's library.
const Library* find_partner(const Inventory& inventory, const Library& library) {
  const Library* found = nullptr;
  for (const Library* other : neighbours_of(inventory, library)) {
    if (are_partners(library, *other) && (found == nullptr || (other->runtime && !other->runtime->embedded)))
      found = other;
  }
  return found;
}

void place_companions(const Inventory& inventory, const Library& library, const Inventory& spares,
                      LibraryFile& file, const std::filesystem::path& folder) {
  if (const Library* partner = find_partner(inventory, library))
    file.partner = place_library(inventory, *partner, folder / "partner").path;
  for (const Library& spare : spares.libraries) {
    if (spare.abi != library.abi) continue;
    file.spares = folder / "spares";
    write_file(file.spares / base_name(spare.path), spare.image->file.bytes);
    if (file.partner.empty() && are_partners(library, spare))
      file.partner = file.spares / base_name(spare.path);
  }
}

bool has_part_in(const Runtime& runtime, const Model& model) {
  return model.runtime == &runtime ||
         (model.runtime == runtime.host && !ops_for_runtime(model, runtime).empty());
}

LibraryFile for_model(LibraryFile file, const Library& library, const Model& model) {
  const auto is_guest_in_it = [&](const Runtime* each) {
    return each->host != nullptr && has_part_in(*each, model);
  };
  if (runtime_of(library)->host == nullptr && std::ranges::none_of(runnable_runtimes(), is_guest_in_it))
    file.partner.clear();
  return file;
}

}  // namespace tare
