#include "slimmer/prune/evidence.h"

#include <algorithm>

#include "advisor/needs/needs.h"
#include "advisor/needs/ownership.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/elf/image.h"
#include "analyzer/output/digest.h"
#include "analyzer/output/output.h"
#include "slimmer/prune/stored_form.h"
#include "slimmer/verify/companions.h"
#include "slimmer/verify/compare_libraries.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

bool loses_default_xnnpack(const ChangedLibrary& library) {
  const auto is_lost = [&](const PartSwitch& part) {
    return part.feature.name == feature::xnnpack.name && part.runs_by_default &&
           library.outcome.note.dropped_parts.contains(std::string(part.feature.name));
  };
  return library.original.runtime->features.contains(feature::xnnpack) &&
         std::ranges::any_of(saving_rules(library.original).optional_parts, is_lost);
}

class Witness {
 public:
  Witness(const PruneContext& context, const ChangedLibrary& library, const Company& company)
      : context_(context), request_(context.request), library_(library), company_(company) {}

  Evidence gather() {
    evidence_.has_lost_xnnpack = loses_default_xnnpack(library_);
    place_files();
    if (context_.cache.is_on()) pose_question();
    const auto answer = evidence_.question.empty() ? std::nullopt : context_.cache.find(evidence_.question);
    if (answer) {
      StoredReader reader(*answer);
      evidence_.comparison = reader.next<std::optional<Comparison>>();
      evidence_.registry = reader.next<std::optional<RegistryCheck>>();
      evidence_.jni_obstacle = reader.next<std::optional<std::string>>();
      evidence_.is_cached = true;
    } else {
      run_models();
      look_up_ops();
      if (!are_unchanged(evidence_.user_files)) evidence_.question.clear();
    }
    return std::move(evidence_);
  }

 private:
  void place_files() {
    const Inventory& inventory = context_.inventory;
    const Library& library = library_.original;
    original_ = place_library(inventory, library, scratch_.path() / "original");
    if (place_binding(inventory, library, original_, scratch_.path() / "original"))
      evidence_.jni_obstacle = "";
    place_companions(inventory, library, company_.spares, original_, scratch_.path() / "original");
    pruned_ = place_replacement(original_, library_.pruned.image->file.bytes, scratch_.path() / "pruned");
    for (const ChangedLibrary& other : company_.changed) {
      if (&other.original == find_partner(inventory, library))
        pruned_.partner = place_replacement({original_.partner}, other.pruned.image->file.bytes,
                                            scratch_.path() / "partner")
                              .path;
    }
    for (const Model* model : find_needs(inventory, library).models) {
      const Runtime& runtime = *library.runtime->definition;
      if (model->is_op_list() || !has_part_in(runtime, *model)) {
        if (!model->is_op_list() && model->runtime == runtime.host) continue;
        has_op_list_ = true;
        continue;
      }
      const Ownership::Standing standing = ownership_of(inventory, &library, *model).standing;
      if (standing == Ownership::Standing::foreign) continue;
      if (standing == Ownership::Standing::own) evidence_.own_models.insert(model->path);
      const ModelFile file = place_model(inventory, *model, request_.analysis.limits,
                                         scratch_.path() / fmt::format("model-{}", models_.size()));
      models_.push_back({model, model, file, file});
    }
  }

  // All that the runs read, and nothing else of the app, so that a change to its other files costs no run.
  void pose_question() {
    std::vector<fs::path> files = files_loaded_with(original_.path);
    if (!original_.binding.empty() && original_.binding != original_.path)
      std::ranges::copy(files_loaded_with(original_.binding), std::back_inserter(files));
    files.push_back(pruned_.path);
    if (!original_.partner.empty()) files.insert(files.end(), {original_.partner, pruned_.partner});
    std::vector<std::string> facts = {library_.original.path};
    for (const ModelPair& model : models_) {
      facts.insert(facts.end(), {model.original->path, model.original_file.obstacle});
      files.push_back(model.original_file.path);
      if (!model.original_file.obstacle.empty()) continue;
      for (const auto& [name, size] : model.original->external_files)
        files.push_back(model.original_file.path.parent_path() / name);
    }
    for (const Blob& jar : company_.jars) facts.push_back(digest_of(jar.bytes));
    for (const Library& spare : company_.spares.libraries)
      facts.push_back(digest_of(spare.image->file.bytes));
    try {
      for (const fs::path& file : files) {
        facts.push_back(fingerprint_of(file));
        if (!is_scratch(file)) evidence_.user_files[file.string()] = facts.back();
      }
    } catch (const std::exception&) {
      return;
    }
    const AnalysisRequest& analysis = request_.analysis;
    evidence_.question = "evidence" + stored_form(facts, request_.job, library_.is_removed, has_op_list_,
                                                  evidence_.has_lost_xnnpack, analysis.assumed_version,
                                                  analysis.training, analysis.limits);
  }

  void run_models() {
    if (models_.empty()) {
      if (evidence_.jni_obstacle) evidence_.jni_obstacle = "there is no model to run";
      return;
    }
    JavaDriver java;
    if (evidence_.jni_obstacle) {
      java = compile_driver(library_.original, company_.jars, scratch_.path());
      evidence_.jni_obstacle = java.obstacle;
      if (runs_only_from_java()) evidence_.jni_obstacle.reset();
    }
    // A library may use XNNPACK unasked, and its sums are then made in another order.
    const VerifyRequest settings{.optimizations = {"xnnpack"},
                                 .compares_with_lost_xnnpack = evidence_.has_lost_xnnpack,
                                 .tolerance = evidence_.has_lost_xnnpack ? VerifyRequest().tolerance : 0,
                                 .job = request_.job,
                                 .on_progress = request_.on_progress};
    evidence_.comparison =
        compare_libraries({&library_.original, &library_.pruned}, original_, pruned_, models_,
                          {settings, java.java.empty() ? nullptr : &java, context_.workers, java.obstacle});
  }

  bool runs_only_from_java() const {
    return library_.original.runtime->definition->runner->runs_only_from_java;
  }

  void look_up_ops() {
    if (runs_only_from_java()) {
      if (!evidence_.comparison)
        evidence_.registry = {.obstacle = Obstacle::beyond_tare,
                              .message = "it takes a model to run, and not only a list of ops"};
      return;
    }
    if (!has_op_list_ && evidence_.comparison &&
        std::ranges::any_of(evidence_.comparison->checks, &Check::passed))
      return;
    if (request_.on_progress) request_.on_progress("the op lookups on " + library_.original.path);
    evidence_.registry =
        check_registry(library_.original, original_, pruned_, library_.is_removed, request_.job);
  }

  const PruneContext& context_;
  const PruneRequest& request_;
  const ChangedLibrary& library_;
  const Company& company_;
  TemporaryDirectory scratch_;
  LibraryFile original_;
  LibraryFile pruned_;
  std::vector<ModelPair> models_;
  bool has_op_list_ = false;
  Evidence evidence_;
};

}  // namespace

Evidence gather_evidence(const PruneContext& context, const ChangedLibrary& library, const Company& company) {
  return Witness(context, library, company).gather();
}

void store_evidence(const Cache& cache, const Evidence& evidence) {
  if (!evidence.question.empty() && !evidence.is_cached)
    cache.store(evidence.question,
                stored_form(evidence.comparison, evidence.registry, evidence.jni_obstacle));
}

}  // namespace tare
