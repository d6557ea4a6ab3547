#include "slimmer/verify/verify.h"

#include <algorithm>
#include <set>

#include "analyzer/analyze.h"
#include "analyzer/elf/image.h"
#include "analyzer/package/download_size.h"
#include "analyzer/support/error.h"
#include "analyzer/support/output.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/check_model.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

struct Subjects {
  Inventory original;
  Inventory slim;
  Inventory models;
  Inventory slim_models;
};

// A model, and what the slim library gets in its place: mostly the same.
struct ModelPair {
  const Model* original;
  const Model* slim;
  fs::path original_file;
  fs::path slim_file;
  bool named_by_user;
};

Subjects read_subjects(const VerifyRequest& request, Workers& workers) {
  const auto read = [&](AnalysisRequest files) {
    files.abis = request.abis;
    files.limits = request.limits;
    files.download_sizes = false;
    files.keep_model_files = true;
    return analyze(files, workers);
  };
  Subjects subjects{read({.inputs = {request.original}, .map_kernels = false}),
                    read({.inputs = {request.slim}}), read({.models = request.models}),
                    read({.models = request.slim_models})};
  if (!request.slim_models.empty() && subjects.slim_models.models.size() != subjects.models.models.size()) {
    throw Error("give one --slim-model for each --model, in the same order");
  }
  return subjects;
}

std::vector<ModelPair> pair_models(const Subjects& subjects, const fs::path& scratch) {
  std::vector<ModelPair> pairs;
  const auto add = [&](const Inventory& home, const Model& model, const Inventory& slim_home,
                       const Model* slim) {
    if (slim && slim->readable && as_text(slim->file.bytes) == as_text(model.file.bytes)) slim = nullptr;
    const fs::path file = place_model(home, model, scratch / fmt::format("model-{}", pairs.size()));
    const fs::path slim_file =
        slim ? place_model(slim_home, *slim, scratch / fmt::format("slim-model-{}", pairs.size())) : file;
    pairs.push_back({&model, slim ? slim : &model, file, slim_file, &home == &subjects.models});
  };
  for (const Model& model : subjects.original.models) {
    add(subjects.original, model, subjects.slim, find_replacement(model, subjects.slim));
  }
  for (size_t i = 0; i < subjects.models.models.size(); ++i) {
    const Model& model = subjects.models.models[i];
    if (subjects.slim_models.models.empty()) {
      add(subjects.models, model, subjects.slim, find_replacement(model, subjects.slim));
    } else {
      add(subjects.models, model, subjects.slim_models, &subjects.slim_models.models[i]);
    }
  }
  if (pairs.empty())
    throw Error("{} holds no model: name one with --model", subjects.original.inputs.front().path);
  return pairs;
}

VerifiedLibrary measure(const Library& library, bool exact, Workers& workers) {
  return {library.path, library.abi, library.bytes, download_size(library.image->file.bytes, exact, workers)};
}

void warn_of_lost_api(const LibraryPair& pair, Comparison& comparison) {
  std::vector<std::string> lost;
  for (const std::string& name : pair.original->exports) {
    const bool is_api = name.starts_with("Java_") || name.starts_with("TfLite") || name.starts_with("Ort");
    if (is_api && !exports(*pair.slim, name)) lost.push_back(name);
  }
  if (!lost.empty()) {
    comparison.warnings.push_back(fmt::format(
        "the slim library does not export {}; an app that calls one will fail", join_some(lost, 3)));
  }
  const auto has_signatures = [](const Library* library) {
    return exports(*library, "TfLiteInterpreterGetSignatureKey");
  };
  if (comparison.runtime == "tflite" && std::ranges::any_of(comparison.checks, &Check::passed) &&
      !(has_signatures(pair.original) && has_signatures(pair.slim))) {
    comparison.warnings.emplace_back(
        "one C API is too old for signatures, so only each model's main graph ran");
  }
}

void warn_of_slowness(Comparison& comparison) {
  if (comparison.original.abi != comparison.slim.abi) return;
  std::set<std::string> models;
  for (const Check& check : comparison.checks) {
    if (!check.is_clearly_slower() || !models.insert(check.model).second) continue;
    comparison.warnings.push_back(
        fmt::format("the slim library is {:.1f} times slower on {}{}; measure on a device",
                    1.0 * *check.slim_nanoseconds / *check.original_nanoseconds, check.model,
                    comparison.slim.emulated ? " under emulation" : ""));
  }
}

Comparison compare_libraries(const VerifyRequest& request, const Subjects& subjects, const LibraryPair& pair,
                             const std::vector<ModelPair>& models, Workers& workers) {
  Comparison comparison{runtime_of(*pair.slim), measure(*pair.original, request.exact, workers),
                        measure(*pair.slim, request.exact, workers)};
  const TemporaryDirectory scratch;
  const LibraryFile original = place_library(subjects.original, *pair.original, scratch.path() / "original");
  const LibraryFile slim = place_library(subjects.slim, *pair.slim, scratch.path() / "slim");
  for (const ModelPair& model : models) {
    if (!model.original->runtime.empty() && model.original->runtime != comparison.runtime) continue;
    if (request.on_progress)
      request.on_progress(fmt::format("{} on {}", model.original->path, pair.slim->path));
    check_model({*pair.original, original, *model.original, model.original_file},
                {*pair.slim, slim, *model.slim, model.slim_file}, request, comparison);
  }
  if (comparison.checks.empty())
    comparison.checks.push_back({.message = "there is no model for this runtime"});
  warn_of_lost_api(pair, comparison);
  warn_of_slowness(comparison);
  return comparison;
}

// A model that the user named must run; one that only lies in the package may be for another library.
void check_models_have_runtimes(const std::vector<ModelPair>& models,
                                const std::vector<LibraryPair>& libraries,
                                std::vector<std::string>& warnings) {
  for (const ModelPair& model : models) {
    const std::string& runtime = model.original->runtime;
    const auto runs_it = [&](const LibraryPair& pair) { return runtime_of(*pair.slim) == runtime; };
    if (runtime.empty() || std::ranges::any_of(libraries, runs_it)) continue;
    if (model.named_by_user)
      throw Error("{}: a model for {}, which is not being compared", model.original->path, runtime);
    warnings.push_back(fmt::format("{} is for {}, and was not run", model.original->path, runtime));
  }
}

// A misspelt name would otherwise pass quietly, on seeded values.
void check_input_names(const VerifyRequest& request, const Verification& verification) {
  std::set<std::string> names;
  for (const Comparison& comparison : verification.comparisons) {
    for (const Check& check : comparison.checks) {
      for (const Tensor& input : check.inputs) names.insert(input.name);
    }
  }
  for (const GivenInput& given : request.job.inputs) {
    if (!names.contains(given.name))
      throw Error("no model has an input {}; there are: {}", given.name, join(names, ", "));
  }
}

}  // namespace

Verification verify(const VerifyRequest& request, Workers& workers) {
  const Subjects subjects = read_subjects(request, workers);
  Verification verification;
  for (const Inventory* inventory : {&subjects.original, &subjects.slim}) {
    for (const Diagnostic& diagnostic : inventory->diagnostics) {
      verification.warnings.push_back(fmt::format("{}: {}", diagnostic.path, diagnostic.message));
    }
  }
  const std::vector<LibraryPair> libraries =
      pair_libraries(subjects.original, subjects.slim, verification.warnings);
  const TemporaryDirectory scratch;
  const std::vector<ModelPair> models = pair_models(subjects, scratch.path());
  check_models_have_runtimes(models, libraries, verification.warnings);

  // One after another, so that no run disturbs another's timing.
  for (const LibraryPair& pair : libraries) {
    verification.comparisons.push_back(compare_libraries(request, subjects, pair, models, workers));
  }
  verification.passed = std::ranges::all_of(verification.comparisons, [](const Comparison& comparison) {
    return std::ranges::all_of(comparison.checks, &Check::passed);
  });
  if (verification.passed) check_input_names(request, verification);
  return verification;
}

}  // namespace tare
