#include "slimmer/verify/verify.h"

#include <algorithm>

#include "advisor/needs/neighbours.h"
#include "advisor/needs/ownership.h"
#include "analyzer/analyze.h"
#include "analyzer/elf/image.h"
#include "analyzer/output/output.h"
#include "analyzer/package/download_size.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/lost_exports.h"
#include "slimmer/verify/companions.h"
#include "slimmer/verify/compare_libraries.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

struct Subjects {
  Inventory original;
  Inventory slim;
  Inventory models;
  Inventory slim_models;
  Inventory spares;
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
                    read({.models = request.slim_models}),
                    read_spares(request.spares, request.limits, workers)};
  if (!request.slim_models.empty() && subjects.slim_models.models.size() != subjects.models.models.size()) {
    throw Error("give one --slim-model for each --model, in the same order");
  }
  return subjects;
}

std::vector<ModelPair> pair_models(const Subjects& subjects, const Limits& limits, const fs::path& scratch) {
  std::vector<ModelPair> pairs;
  const auto add = [&](const Inventory& home, const Model& model, const Inventory& slim_home,
                       const Model* slim) {
    const bool is_same = slim && slim->readable && as_text(slim->file.bytes) == as_text(model.file.bytes) &&
                         model.external_files.empty();
    if (is_same) slim = nullptr;
    const ModelFile file = place_model(home, model, limits, scratch / fmt::format("model-{}", pairs.size()));
    const ModelFile slim_file =
        slim ? place_model(slim_home, *slim, limits, scratch / fmt::format("slim-model-{}", pairs.size()))
             : file;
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

// A build for another system or CPU is only there to be tried, and will not take the original's place.
void check_exports(const Subjects& subjects, const LibraryPair& pair, Comparison& comparison) {
  // A folder of new libraries leaves the app's others as they are.
  std::vector<const Library*> neighbours = neighbours_of(subjects.slim, *pair.slim);
  for (const Library* other : neighbours_of(subjects.original, *pair.original)) {
    const auto replaces_it = [&](const Library* each) {
      return base_name(each->path) == base_name(other->path);
    };
    if (std::ranges::none_of(neighbours, replaces_it)) neighbours.push_back(other);
  }
  LostExports lost = lost_exports(*pair.original, *pair.slim, neighbours);
  std::vector<std::string> used = lost.imported;
  used.insert(used.end(), lost.jni.begin(), lost.jni.end());
  if (!used.empty() && pair.original->android && pair.slim->android && pair.original->abi == pair.slim->abi) {
    comparison.checks.push_back(
        {.verdict = Verdict::failed,
         .message =
             fmt::format("the slim library does not export {}, which Java code or another library calls",
                         join_some(used, 3))});
  } else {
    lost.api.insert(lost.api.begin(), used.begin(), used.end());
  }
  if (!lost.api.empty()) {
    comparison.warnings.push_back(fmt::format(
        "the slim library does not export {}; an app that calls one will fail", join_some(lost.api, 3)));
  }
}

Comparison compare_pair(const VerifyRequest& request, const Subjects& subjects, const LibraryPair& pair,
                        std::vector<ModelPair> models, Workers& workers) {
  std::vector<std::string> left_out;
  std::erase_if(models, [&](const ModelPair& model) {
    if (model.named_by_user || !pair.original->runtime) return false;
    const Ownership ownership = ownership_of(subjects.original, pair.original, *model.original);
    if (ownership.standing != Ownership::Standing::foreign) return false;
    left_out.push_back(fmt::format("{} was not run: {}", model.original->path, ownership.reason));
    return true;
  });
  const TemporaryDirectory scratch;
  LibraryFile original = place_library(subjects.original, *pair.original, scratch.path() / "original");
  LibraryFile slim = place_library(subjects.slim, *pair.slim, scratch.path() / "slim");
  place_companions(subjects.original, *pair.original, subjects.spares, original, scratch.path() / "original");
  place_companions(subjects.slim, *pair.slim, subjects.spares, slim, scratch.path() / "slim");
  if (slim.partner.empty()) slim.partner = original.partner;
  std::optional<JavaDriver> java;
  const Runtime& runtime = *runtime_of(*pair.slim);
  const bool needs_java = runtime.runner != nullptr && runtime.runner->runs_only_from_java;
  const bool wants_java = needs_java || (!request.classpath.empty() && pair.slim->abi == jvm_abi);
  if (wants_java && runtime.runner != nullptr && runtime.runner->java_classes.empty()) {
    left_out.push_back(
        fmt::format("it was not run from a JVM: tare has no Java driver for {}", runtime.title));
  } else if (wants_java) {
    const std::vector<Blob> jars = read_jars(subjects.original, request.classpath);
    java = place_binding(subjects.original, *pair.original, original, scratch.path() / "original") &&
                   place_binding(subjects.slim, *pair.slim, slim, scratch.path() / "slim")
               ? compile_driver(*pair.original, jars, scratch.path())
               : JavaDriver{"one side has no library with the runtime's JNI functions"};
  }
  const bool has_java = java && java->obstacle.empty();
  Comparison comparison =
      compare_libraries(pair, original, slim, models,
                        {request, has_java ? &*java : nullptr, workers, java ? java->obstacle : ""});
  if (java && !has_java && !needs_java) {
    comparison.checks.push_back({.is_through_jni = true,
                                 .obstacle = Obstacle::beyond_tare,
                                 .message = "JNI was not driven: " + java->obstacle});
  }
  check_exports(subjects, pair, comparison);
  comparison.warnings.insert(comparison.warnings.end(), left_out.begin(), left_out.end());
  comparison.original.download_bytes =
      download_size(pair.original->image->file.bytes, request.exact, workers);
  comparison.slim.download_bytes = download_size(pair.slim->image->file.bytes, request.exact, workers);
  return comparison;
}

// A model that the user named must run; one that only lies in the package may be for another library.
void check_models_have_runtimes(const std::vector<ModelPair>& models,
                                const std::vector<LibraryPair>& libraries,
                                std::vector<std::string>& warnings) {
  for (const ModelPair& model : models) {
    const Runtime* runtime = model.original->runtime;
    const auto runs_it = [&](const LibraryPair& pair) {
      return has_part_in(*runtime_of(*pair.slim), *model.original);
    };
    if (runtime == nullptr || std::ranges::any_of(libraries, runs_it)) continue;
    if (model.named_by_user)
      throw Error("{}: a model for {}, which is not being compared", model.original->path, runtime->name);
    warnings.push_back(fmt::format("{} is for {}, and was not run", model.original->path, runtime->name));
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
  if (!request.classpath.empty() &&
      std::ranges::none_of(libraries, [](const LibraryPair& pair) { return pair.slim->abi == jvm_abi; }))
    throw Error("--classpath: a JVM can load only an {} library, and none is being compared", jvm_abi);
  const TemporaryDirectory scratch;
  const std::vector<ModelPair> models = pair_models(subjects, request.limits, scratch.path());
  check_models_have_runtimes(models, libraries, verification.warnings);

  // One after another, so that no run disturbs another's timing.
  for (const LibraryPair& pair : libraries) {
    verification.comparisons.push_back(compare_pair(request, subjects, pair, models, workers));
  }
  verification.passed = std::ranges::all_of(verification.comparisons, &Comparison::passed);
  if (verification.passed) check_input_names(request, verification);
  return verification;
}

}  // namespace tare
