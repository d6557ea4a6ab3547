#include "slimmer/verify/subjects.h"

#include <algorithm>

#include "analyzer/elf/image.h"
#include "analyzer/ml/model_names.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

bool offers_api(const Library& library, const Runner& runner) {
  return exports(library, runner.entry_point) || exports(library, runner.other_entry_point);
}

std::vector<const Library*> runtimes_in(const Inventory& inventory) {
  std::vector<const Library*> found;
  for (const Library& library : inventory.libraries) {
    if (runtime_of(library) != nullptr) found.push_back(&library);
  }
  if (found.empty()) {
    throw Error("{}: no {} library to verify", inventory.inputs.front().path, runnable_titles());
  }
  return found;
}

}  // namespace

bool exports(const Library& library, const std::string& name) {
  return std::ranges::binary_search(library.exports, name);
}

const Runtime* runtime_of(const Library& library) {
  for (const Runtime* runtime : runnable_runtimes()) {
    if (offers_api(library, *runtime->runner)) return runtime;
  }
  return library.runtime ? library.runtime->definition : nullptr;
}

bool is_drivable(const Library& library) {
  const Runtime* runtime = runtime_of(library);
  return runtime != nullptr && runtime->runner != nullptr && offers_api(library, *runtime->runner);
}

std::vector<LibraryPair> pair_libraries(const Inventory& original, const Inventory& slim,
                                        std::vector<std::string>& warnings) {
  const std::vector<const Library*> originals = runtimes_in(original);
  const std::vector<const Library*> slims = runtimes_in(slim);
  const bool any_abi = originals.size() == 1 && slims.size() == 1;

  std::vector<LibraryPair> pairs;
  for (const Library* library : slims) {
    const Library* match = nullptr;
    for (const Library* candidate : originals) {
      if (runtime_of(*candidate) != runtime_of(*library) || (!any_abi && candidate->abi != library->abi))
        continue;
      if (!match || base_name(candidate->path) == base_name(library->path)) match = candidate;
      if (candidate->path == library->path) break;  // two modules of a bundle may hold namesakes
    }
    if (!match) {
      throw Error("{}: no {} library for {} to compare with {}", original.inputs.front().path,
                  runtime_of(*library)->name, library->abi, library->path);
    }
    pairs.push_back({match, library});
  }
  for (const Library* library : originals) {
    if (std::ranges::find(pairs, library, &LibraryPair::original) == pairs.end()) {
      warnings.push_back(fmt::format("{} has no slim counterpart, and was not compared", library->path));
    }
  }
  // A repacked app also holds the libraries that were left alone.
  const auto is_unchanged = [](const LibraryPair& pair) {
    return as_text(pair.original->image->file.bytes) == as_text(pair.slim->image->file.bytes);
  };
  if (std::ranges::all_of(pairs, is_unchanged)) return pairs;
  for (const LibraryPair& pair : pairs) {
    if (is_unchanged(pair))
      warnings.push_back(fmt::format("{} is unchanged, and was not run", pair.slim->path));
  }
  std::erase_if(pairs, is_unchanged);
  return pairs;
}

const Model* find_replacement(const Model& model, const Inventory& slim) {
  // `tare build` keeps a packaged model's path, and only the name of any other.
  const fs::path converted = converted_name(model.path).value_or(model.path);
  const fs::path folder = "models";
  for (const fs::path& path : {fs::path(model.path), converted, folder / model.path, folder / converted,
                               folder / converted.filename()}) {
    const auto found = std::ranges::find(slim.models, path.string(), &Model::path);
    if (found != slim.models.end()) return &*found;
  }
  return nullptr;
}

}  // namespace tare
