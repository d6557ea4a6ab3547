#include "analyzer/analyze.h"

#include <algorithm>

#include "analyzer/models/check_op_list.h"
#include "analyzer/models/op_list.h"
#include "analyzer/models/tvm.h"
#include "analyzer/package/app.h"
#include "analyzer/package/read_input.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

Inventory read_inputs(const AnalysisRequest& request, Workers& workers) {
  std::vector<Inventory> parts(request.inputs.size());
  workers.for_each(parts.size(),
                   [&](size_t i) { parts[i] = read_input(request.inputs[i], request, workers); });
  Inventory inventory;
  for (Inventory& part : parts) append(inventory, std::move(part));
  number_whole_apps(inventory);
  return inventory;
}

// A mistyped --abi would otherwise pass every check, by leaving nothing to check.
void keep_wanted_abis(Inventory& inventory, const AnalysisRequest& request) {
  std::set<std::string> present;
  for (const Library& library : inventory.libraries) {
    present.insert(library.abi);
    if (!request.wants_abi(library.abi))
      std::erase_if(inventory.clues, [&](const ModelClue& clue) { return clue.path == library.path; });
  }
  std::erase_if(inventory.libraries, [&](const Library& library) { return !request.wants_abi(library.abi); });
  if (inventory.libraries.empty() && !present.empty()) {
    throw Error("--abi {} matches no library; the inputs have {}", join(request.abis, ", "),
                join(present, ", "));
  }
}

void add_packed_models(Inventory& inventory, const Limits& limits) {
  for (const Library& library : inventory.libraries) {
    if (!library.runtime || library.runtime->name != "tvm") continue;
    for (Model& model : find_packed_tvm_models(library.path, *library.image, limits, inventory.diagnostics))
      inventory.models.push_back(std::move(model));
  }
}

// --model may name a bundle or a folder of models. It adds nothing to the sizes.
Inventory read_extra_models(const AnalysisRequest& request, Workers& workers) {
  const AnalysisRequest models_only{.download_sizes = false,
                                    .map_kernels = false,
                                    .keep_model_files = request.keep_model_files,
                                    .expects_models = true,
                                    .limits = request.limits};
  Inventory extra;
  for (const std::string& path : request.models) {
    Inventory found = read_input(path, models_only, workers);
    if (found.models.empty()) throw Error("{}: it holds no model", path);
    const std::string& kind = found.inputs.front().kind;
    std::string prefix;
    if (kind != "model" && kind != "library") {
      prefix = kind != "directory" ? path + "!/" : path.ends_with('/') ? path : path + "/";
    }
    for (Model& model : found.models) {
      model.path.insert(0, prefix);
      model.is_given = true;
    }
    std::erase_if(found.clues,
                  [](const ModelClue& clue) { return clue.kind != ModelClue::Kind::opaque_file; });
    for (ModelClue& clue : found.clues) clue.path.insert(0, prefix);
    for (Diagnostic& diagnostic : found.diagnostics) diagnostic.path.insert(0, prefix);
    append(extra, {.models = std::move(found.models),
                   .clues = std::move(found.clues),
                   .diagnostics = std::move(found.diagnostics)});
  }
  return extra;
}

void settle_models(Inventory& inventory, const AnalysisRequest& request) {
  for (Model& model : inventory.models) {
    if (request.training && model.when_trained) {
      model.ops = model.when_trained->ops;
      model.types = model.when_trained->types;
      model.gap = model.when_trained->gap;
    }
    if (!model.gap.empty())
      inventory.diagnostics.push_back({model.path, model.gap + ", so it may need any op"});
  }
}

// The runtimes that a plain list of op names is most likely meant for.
std::set<std::string> likely_runtimes(const Inventory& inventory, const AnalysisRequest& request) {
  if (!request.runtime.empty()) return {request.runtime};
  std::set<std::string> runtimes;
  for (const Library& library : inventory.libraries) {
    if (library.runtime) runtimes.insert(library.runtime->name);
  }
  for (const Model& model : inventory.models) runtimes.insert(model.runtime);
  return runtimes;
}

struct OpListFile {
  std::string path;
  Blob file;
};

// Each is opened only once, since it may be a pipe.
std::vector<OpListFile> open_op_lists(const std::vector<std::string>& paths) {
  std::vector<OpListFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back({path, map_file(path)});
  return files;
}

Inventory read_op_lists(const std::vector<OpListFile>& files, const Inventory& inventory,
                        const AnalysisRequest& request) {
  const std::set<std::string> likely = likely_runtimes(inventory, request);
  Inventory lists;
  for (const auto& [path, file] : files) {
    try {
      lists.models.push_back(read_op_list(path, file.bytes, likely));
      check_op_list(lists.models.back(), inventory, request.runtime);
    } catch (const Error& error) {
      throw Error("{}: {}", path, error.what());
    }
  }
  return lists;
}

}  // namespace

Inventory analyze(const AnalysisRequest& request, Workers& workers) {
  // The small files go first, so that a slip in a flag is reported at once.
  Inventory extra_models = read_extra_models(request, workers);
  const std::vector<OpListFile> op_lists = open_op_lists(request.op_lists);
  Inventory inventory = read_inputs(request, workers);
  keep_wanted_abis(inventory, request);
  add_packed_models(inventory, request.limits);
  append(inventory, std::move(extra_models));
  settle_models(inventory, request);
  append(inventory, read_op_lists(op_lists, inventory, request));
  inventory.has_all_models = request.has_all_models;
  return inventory;
}

}  // namespace tare
