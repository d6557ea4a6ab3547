// A pruned library is written only if each of its own models ran on it and gave the original's outputs. Ops
// that no model stands for are checked by asking the loaded library for them.
#include "slimmer/prune/verify_pruned.h"

#include <algorithm>
#include <map>
#include <set>

#include "advisor/needs/needs.h"
#include "advisor/needs/ownership.h"
#include "analyzer/elf/image.h"
#include "analyzer/output/output.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/check_registry.h"
#include "slimmer/verify/compare_libraries.h"

namespace tare {
namespace {

VerifyRequest settings_for(const PruneRequest& request) {
  // A library may use XNNPACK unasked, and its sums are then made in another order.
  const double tolerance = request.drop.contains(feature::xnnpack) ? VerifyRequest().tolerance : 0;
  return {.optimizations = {"xnnpack"},
          .tolerance = tolerance,
          .job = request.job,
          .on_progress = request.on_progress};
}

// Whether a run that did not take place leaves nothing unproven. `has_passed`: another run of its model did.
bool is_dispensable(const Check& check, bool is_own_model, bool has_passed) {
  if (check.obstacle == Obstacle::slim_side || check.obstacle == Obstacle::no_emulator) return false;
  if (!is_own_model) return true;
  // What the original cannot do at one setting, the app does not ask of it.
  return has_passed && (check.obstacle == Obstacle::original_refuses_model ||
                        (check.optimization == "xnnpack" && check.is_refused_by_original()));
}

std::string describe_check(const Check& check) {
  const std::string level = check.optimization.empty() ? "" : " (optimization: " + check.optimization + ")";
  std::vector<std::string> inputs;
  if (check.obstacle == Obstacle::original_refuses_inputs) {
    for (const Tensor& input : check.inputs)
      inputs.push_back(fmt::format("{} {}{}", input.name, input.type, shape_text(input.shape)));
  }
  return fmt::format("{}{}: {}{}", check.model, level, check.message,
                     inputs.empty() ? "" : "; its inputs were " + join_some(inputs, 6));
}

class PrunedVerifier {
 public:
  PrunedVerifier(const PruneRequest& request, const Inventory& inventory, PruneResult& result)
      : request_(request), settings_(settings_for(request)), inventory_(inventory), result_(result) {}

  void verify(const ChangedLibrary& library) {
    const TemporaryDirectory scratch;
    const LibraryFile original = place_library(inventory_, library.original, scratch.path() / "original");
    const LibraryFile pruned =
        place_replacement(original, library.pruned.image->file.bytes, scratch.path() / "pruned");
    const size_t earlier_refusals = result_.refusals.size();
    const Models models = models_of(library.original);
    if (!models.to_run.empty()) {
      judge(
          compare_libraries({&library.original, &library.pruned}, original, pruned, models.to_run, settings_),
          models.own, library.outcome);
    }
    const bool needs_registry = models.has_op_list || library.outcome.verified_models.empty();
    if (needs_registry && result_.refusals.size() == earlier_refusals) {
      if (models.to_run.empty())
        library.outcome.not_run.emplace_back("there is no model to run, only a list of ops");
      if (request_.on_progress) request_.on_progress("the op lookups on " + library.original.path);
      judge(check_registry(library.original, original, pruned, library.is_removed, request_.job),
            library.outcome);
    }
    (result_.refusals.size() == earlier_refusals ? verified_abis_ : refused_abis_)
        .insert(library.original.abi);
  }

  void finish() {
    if (!verification_.comparisons.empty()) {
      verification_.passed = std::ranges::all_of(verification_.comparisons, &Comparison::passed);
      if (result_.refusals.empty()) check_input_names(settings_, verification_);
      result_.verification = verification_;
    }
    if (!obstacles_.empty()) result_.refusals.push_back("to go on, " + join(ways_on(), "; or "));
  }

 private:
  struct Models {
    std::vector<ModelPair> to_run;
    std::set<std::string> own;  // by path; the others came with an SDK, and may need its custom ops
    bool has_op_list = false;
  };

  Models models_of(const Library& library) {
    Models models;
    for (const Model* model : find_needs(inventory_, library).models) {
      if (model->is_op_list() || model->runtime != library.runtime->definition) {
        models.has_op_list = true;
        continue;
      }
      const Ownership::Standing standing = ownership_of(inventory_, &library, *model).standing;
      if (standing == Ownership::Standing::foreign) continue;
      if (standing == Ownership::Standing::own) models.own.insert(model->path);
      if (!model_files_.contains(model)) {
        const auto folder = model_folder_.path() / std::to_string(model_files_.size());
        model_files_[model] = place_model(inventory_, *model, request_.analysis.limits, folder);
      }
      models.to_run.push_back({model, model, model_files_[model], model_files_[model]});
    }
    return models;
  }

  void judge(Comparison comparison, const std::set<std::string>& own_models, PruneOutcome& outcome) {
    std::set<std::string> passed;
    for (const Check& check : comparison.checks) {
      if (check.passed()) passed.insert(check.model);
    }
    for (const Check& check : comparison.checks) {
      if (check.passed()) continue;
      if (check.verdict != Verdict::not_run) {
        refuse(outcome, "verification failed on " + describe_check(check));
      } else if (is_dispensable(check, own_models.contains(check.model), passed.contains(check.model))) {
        outcome.not_run.push_back(describe_check(check));
      } else {
        refuse_unverified(outcome, check.obstacle,
                          check.obstacle == Obstacle::no_emulator ? check.message : describe_check(check));
      }
    }
    outcome.verified_models = {passed.begin(), passed.end()};
    comparison.original.download_bytes = outcome.old_download_bytes;
    comparison.slim.download_bytes = outcome.new_download_bytes;
    if (result_.kind == InputKind::library) comparison.slim.path = request_.output;
    verification_.comparisons.push_back(std::move(comparison));
  }

  void judge(const RegistryCheck& check, PruneOutcome& outcome) {
    if (check.verdict == Verdict::identical) {
      outcome.looked_up_ops = check.probed_ops;
    } else if (check.verdict == Verdict::not_run) {
      refuse_unverified(outcome, check.obstacle, check.message);
    } else {
      refuse(outcome, "verification failed: " + check.message);
    }
  }

  void refuse(const PruneOutcome& outcome, const std::string& message) {
    const std::string refusal = outcome.path + ": " + message;
    if (std::ranges::count(result_.refusals, refusal) == 0) result_.refusals.push_back(refusal);
  }

  void refuse_unverified(const PruneOutcome& outcome, Obstacle obstacle, const std::string& message) {
    obstacles_.insert(obstacle);
    refuse(outcome, "cannot be verified: " + message);
  }

  std::vector<std::string> ways_on() const {
    std::vector<std::string> ways;
    if (obstacles_.contains(Obstacle::no_emulator)) ways.emplace_back("install what is named above");
    if (obstacles_.contains(Obstacle::original_refuses_inputs))
      ways.emplace_back(
          "give inputs that the model takes, with --shape NAME=1,3,48,320 or --input NAME=FILE.npy");
    std::string flags;
    for (const std::string& abi : verified_abis_) {
      if (!refused_abis_.contains(abi)) flags += " --abi " + abi;
    }
    if (!flags.empty()) ways.push_back("prune only what could be verified, with" + flags);
    ways.emplace_back("pass --no-verify, and test the result on a device");
    return ways;
  }

  const PruneRequest& request_;
  const VerifyRequest settings_;
  const Inventory& inventory_;
  PruneResult& result_;
  TemporaryDirectory model_folder_;
  std::map<const Model*, ModelFile> model_files_;
  Verification verification_;
  std::set<Obstacle> obstacles_;
  std::set<std::string> verified_abis_;
  std::set<std::string> refused_abis_;
};

}  // namespace

void verify_pruned(const PruneRequest& request, const Inventory& inventory,
                   const std::vector<ChangedLibrary>& libraries, PruneResult& result) {
  PrunedVerifier verifier(request, inventory, result);
  for (const ChangedLibrary& library : libraries) verifier.verify(library);
  verifier.finish();
}

}  // namespace tare
