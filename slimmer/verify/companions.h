// The other libraries that a runtime takes to run a model.
#pragma once

#include <filesystem>

#include "analyzer/inventory.h"
#include "analyzer/support/workers.h"
#include "slimmer/verify/machine.h"

namespace tare {

// The libraries of the files that --with names.
Inventory read_spares(const std::vector<std::string>& paths, const Limits& limits, Workers& workers);

// A guest's host, or a host's guest, among the library's neighbours; null if there is none.
const Library* find_partner(const Inventory& inventory, const Library& library);

// Fills in file.partner and file.spares, with files in `folder` where need be.
void place_companions(const Inventory& inventory, const Library& library, const Inventory& spares,
                      LibraryFile& file, const std::filesystem::path& folder);

// Whether the runtime runs the model, or as a guest some of its ops.
bool has_part_in(const Runtime& runtime, const Model& model);

// The file without a partner that has no part in this model.
LibraryFile for_model(LibraryFile file, const Library& library, const Model& model);

}  // namespace tare
