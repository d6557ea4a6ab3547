#include "analyzer/analyze.h"

#include <algorithm>

#include "analyzer/ml/op_lists/check_op_list.h"
#include "analyzer/ml/op_lists/op_list.h"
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
    const auto find = library.runtime ? library.runtime->definition->find_packed_models : nullptr;
    if (find == nullptr) continue;
    for (Model& model : find(library.path, *library.image, limits, inventory.diagnostics)) {
      model.location.archives = library.location.archives;
      inventory.models.push_back(std::move(model));
    }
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
    const InputKind kind = found.inputs.front().kind;
    const bool is_archive =
        kind != InputKind::model && kind != InputKind::library && kind != InputKind::directory;
    std::string prefix = is_archive ? member_path(path, "") : "";
    if (kind == InputKind::directory) prefix = path.ends_with('/') ? path : path + "/";
    for (Model& model : found.models) {
      model.location.file.insert(0, prefix);
      for (std::string& archive : model.location.archives) archive.insert(0, prefix);
      if (is_archive) model.location.archives.push_back(path);
      model.path = model.location.path();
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
std::set<const Runtime*> likely_runtimes(const Inventory& inventory, const AnalysisRequest& request) {
  if (!request.runtime.empty()) return {&runtime_named(request.runtime)};
  std::set<const Runtime*> runtimes;
  for (const Library& library : inventory.libraries) {
    if (library.runtime) runtimes.insert(library.runtime->definition);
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
  const std::set<const Runtime*> likely = likely_runtimes(inventory, request);
  Inventory lists;
  for (const auto& [path, file] : files) {
    try {
      lists.models.push_back(read_op_list(path, file.bytes, likely));
      check_op_list(lists.models.back(), inventory,
                    request.runtime.empty() ? nullptr : &runtime_named(request.runtime));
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
