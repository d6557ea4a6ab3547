// The runner reads files, so what lies in a package is written out for it, with all that it needs beside it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "slimmer/verify/machine.h"

namespace tare {

// One that is a file already stays where it is. Any other is written into `folder`.
LibraryFile place_library(const Inventory& inventory, const Library& library,
                          const std::filesystem::path& folder);

// Writes `content` into `folder`, under the name of `original` and with its neighbours.
LibraryFile place_replacement(const LibraryFile& original, Bytes content,
                              const std::filesystem::path& folder);

// The library, and each file beside it that a loader would look for in turn, whether it is there or not.
std::vector<std::filesystem::path> files_loaded_with(const std::filesystem::path& library);

struct ModelFile {
  std::filesystem::path path;
  std::string obstacle;  // if not empty, why its weights are not beside it
};

// As place_library(). The inventory has kept its model files.
ModelFile place_model(const Inventory& inventory, const Model& model, const Limits& limits,
                      const std::filesystem::path& folder);

}  // namespace tare
