// A pruned library is written only if each of its own models ran on it and gave the original's outputs. Ops
// that no model stands for are checked by asking the loaded library for them.
#include "slimmer/prune/verify_pruned.h"

#include <algorithm>
#include <set>

#include "analyzer/support/host.h"
#include "analyzer/support/text.h"
#include "slimmer/prune/evidence.h"
#include "slimmer/verify/companions.h"
#include "slimmer/verify/compare_libraries.h"

namespace tare {
namespace {

// Whether a run that did not take place leaves nothing unproven. `has_passed`: another run of its model did.
bool is_dispensable(const Check& check, bool is_own_model, bool has_passed) {
  if (check.obstacle == Obstacle::slim_side || check.obstacle == Obstacle::no_emulator) return false;
  if (!is_own_model) return true;
  // What the original cannot do at one setting, the app does not ask of it.
  return has_passed && (check.obstacle == Obstacle::original_refuses_model ||
                        (check.optimization == "xnnpack" && check.is_refused_by_original()));
}

std::string describe_check(const Check& check) {
  std::vector<std::string> inputs;
  if (check.obstacle == Obstacle::original_refuses_inputs) {
    for (const Tensor& input : check.inputs)
      inputs.push_back(fmt::format("{} {}{}", input.name, input.type, shape_text(input.shape)));
  }
  return fmt::format("{}{}: {}{}", check.model, check.variant(), check.message,
                     inputs.empty() ? "" : "; its inputs were " + join_some(inputs, 6));
}

class PrunedVerifier {
 public:
  explicit PrunedVerifier(PruneResult& result) : result_(result) {}

  // Whether the library passed.
  bool verify(const Evidence& evidence, PruneOutcome& outcome) {
    const size_t earlier_refusals = result_.refusals.size();
    outcome.is_cached = evidence.is_cached;
    if (evidence.jni_obstacle) {
      outcome.jni.emplace();
      if (!evidence.jni_obstacle->empty()) outcome.jni->not_run = {*evidence.jni_obstacle};
    }
    if (evidence.comparison) {
      judge(evidence, outcome);
    } else {
      outcome.not_run.emplace_back("there is no model to run, only a list of ops");
    }
    if (evidence.registry && result_.refusals.size() == earlier_refusals) judge(*evidence.registry, outcome);
    const bool has_passed = result_.refusals.size() == earlier_refusals;
    (has_passed ? verified_abis_ : refused_abis_).insert(outcome.abi);
    return has_passed;
  }

  void finish(const Job& job) {
    if (!verification_.comparisons.empty()) {
      verification_.passed = std::ranges::all_of(verification_.comparisons, &Comparison::passed);
      if (result_.refusals.empty()) check_input_names({.job = job}, verification_);
      result_.verification = verification_;
    }
    if (!obstacles_.empty()) result_.refusals.push_back("to go on, " + join(ways_on(), "; or "));
  }

 private:
  void judge(const Evidence& evidence, PruneOutcome& outcome) {
    Comparison comparison = *evidence.comparison;
    std::set<std::string> passed;
    std::set<std::string> passed_in_java;
    for (const Check& check : comparison.checks) {
      if (!check.passed()) continue;
      (check.is_through_jni ? passed_in_java : passed).insert(check.model);
      if (outcome.outputs != Verdict::within_tolerance) outcome.outputs = check.verdict;
    }
    // Neither is a fault of the pruned library, so neither stays among its checks.
    std::erase_if(comparison.checks, [&](const Check& check) {
      if (check.is_through_jni && check.verdict == Verdict::not_run &&
          check.obstacle != Obstacle::slim_side) {
        outcome.jni->not_run.push_back(fmt::format("{}: {}", check.model, check.message));
        return true;
      }
      // The plain run has shown that it computes what the original does without XNNPACK, as was asked.
      if (!evidence.has_lost_xnnpack || check.optimization != "xnnpack" ||
          check.verdict != Verdict::different)
        return false;
      outcome.outputs = Verdict::different;
      result_.warnings.push_back(
          fmt::format("{}: without XNNPACK, {} gives other results than with it: {}; check its accuracy",
                      outcome.path, check.model, check.message));
      return true;
    });
    for (const Check& check : comparison.checks) {
      if (check.passed()) continue;
      if (check.verdict != Verdict::not_run) {
        refuse(outcome, "verification failed on " + describe_check(check));
      } else if (is_dispensable(check, evidence.own_models.contains(check.model),
                                passed.contains(check.model))) {
        outcome.not_run.push_back(describe_check(check));
      } else {
        refuse_unverified(outcome, check.obstacle,
                          check.obstacle == Obstacle::no_emulator ? check.message : describe_check(check));
      }
    }
    outcome.verified_models = {passed.begin(), passed.end()};
    if (outcome.jni) {
      outcome.jni->verified_models = {passed_in_java.begin(), passed_in_java.end()};
      if (passed_in_java.empty() && outcome.jni->not_run.empty()) outcome.jni->not_run = {"no model ran"};
    }
    comparison.original.download_bytes = outcome.old_download_bytes;
    comparison.slim.download_bytes = outcome.new_download_bytes;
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
    if (obstacles_.contains(Obstacle::no_emulator) && host_system == HostSystem::gnu_linux)
      ways.emplace_back("install what is named above");
    if (obstacles_.contains(Obstacle::no_emulator))
      ways.emplace_back("run it on a phone or an emulator, with --device");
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

  PruneResult& result_;
  Verification verification_;
  std::set<Obstacle> obstacles_;
  std::set<std::string> verified_abis_;
  std::set<std::string> refused_abis_;
};

}  // namespace

void verify_pruned(const PruneContext& context, const std::vector<ChangedLibrary>& libraries,
                   PrunedOutput& output) {
  const PruneRequest& request = context.request;
  const Company company{libraries, read_jars(context.inventory, request.classpath),
                        read_spares(request.spares, request.analysis.limits, context.workers)};
  std::vector<Evidence> evidence(libraries.size());
  context.workers.for_each(libraries.size(),
                           [&](size_t i) { evidence[i] = gather_evidence(context, libraries[i], company); });
  PrunedVerifier verifier(output.result);
  for (size_t i = 0; i < libraries.size(); ++i) {
    if (verifier.verify(evidence[i], libraries[i].outcome)) store_evidence(context.cache, evidence[i]);
    output.other_files.merge(evidence[i].user_files);
    output.is_cacheable &= !evidence[i].question.empty();
  }
  verifier.finish(context.request.job);
}

}  // namespace tare
