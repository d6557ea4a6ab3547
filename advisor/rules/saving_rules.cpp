#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "advisor/rules/op_rules.h"
#include "advisor/savings/ladder.h"
#include "analyzer/support/text.h"

namespace tare {

std::optional<Finding> unused_ops(const RuntimeRuleInput& input) {
  const auto& ops = input.advice.coverage.ops;
  const auto unused = std::ranges::count(ops, OpStatus::unused, &OpCoverage::status);
  // A guest with no use at all should go whole, which its own rule says.
  if (input.runtime.definition->host != nullptr && input.needs.ops.empty()) return std::nullopt;
  if (unused == 0 || !need_rules(input.runtime).has_op_list) return std::nullopt;
  const std::optional<Saving> saving = saving_of(input.library, input.advice);
  const std::string message =
      fmt::format("No model needs {} of its {}{}", with_commas(unused), count_of(ops.size(), "op"),
                  saving ? ", whose own code takes " + human_size(saving->bytes) : "");
  const std::string fix =
      input.runtime.embedded ? "The runtime is linked into this library. Prune it with --library, or have "
                               "its own build take the op list that tare recipe writes."
      : input.advice.pruning
          ? "Run tare prune on the same inputs; or run tare recipe, and rebuild the runtime as its README "
            "says."
          : "Run tare recipe on the same inputs, and rebuild the runtime as its README says.";
  Finding finding{"unused-ops", Severity::warning, input.library.path, message,
                  fix + " Pass any model that the app downloads with --model."};
  finding.is_conditional = !input.advice.coverage.signs.empty() || input.runtime.embedded;
  if (saving) finding.claims = claim_on(input.inventory, input.library, Claim::Part::code, *saving);
  return finding;
}

std::optional<Finding> optional_parts(const RuntimeRuleInput& input) {
  std::vector<std::string> sizes, opt_in;
  std::string caution;
  for (const OptionalPart& part : input.advice.optional_parts) {
    sizes.push_back(fmt::format("{} ({})", part.component, human_size(part.saving.bytes)));
    if (!part.requests.empty()) {
      caution += fmt::format(" The app seems to ask for {}: {}.", part.component, part.requests.front());
    } else if (part.runs_by_default) {
      caution += fmt::format(" Models use {} by default, and may be much slower without it.", part.component);
    } else {
      opt_in.push_back(part.name);
    }
  }
  if (opt_in.empty()) return std::nullopt;
  return Finding{
      "optional-parts", Severity::note, input.library.path, "A rebuild can leave out " + join(sizes, ", "),
      fmt::format("tare cannot be sure which of them the app turns on. If it uses none of these, add "
                  "--drop {} to tare recipe.{}",
                  join(opt_in, ","), caution)};
}

std::optional<Finding> more_models(const RuntimeRuleInput& input) {
  const std::vector<Sign>& signs = input.advice.coverage.signs;
  if (!input.needs.known || signs.empty()) return std::nullopt;
  Finding finding{.rule = "more-models", .severity = Severity::warning, .path = input.library.path};
  for (const Sign& sign : signs) finding.evidence.push_back(sign.path + ": " + sign.evidence);
  finding.message = "The app may run models that tare has not seen. " + finding.evidence.front();
  if (signs.size() > 1) finding.message += "; " + count_of(signs.size() - 1, "more sign");
  finding.fix =
      "Pass a readable copy of each with --model, then add --all-models. Until then the saving is "
      "conditional, and tare prune and tare recipe refuse.";
  return finding;
}

std::optional<Finding> ops_unknown(const RuntimeRuleInput& input) {
  if (input.needs.known || input.runtime.features.contains(feature::no_kernels)) return std::nullopt;
  if (input.needs.unreadable.empty()) {
    return Finding{"ops-unknown", Severity::note, input.library.path,
                   std::string(input.needs.models.empty() ? "No model" : "No model of the app's own") +
                       " for this runtime was found, so no op is called unused",
                   "Pass the app's models with --model, or the ops that they need with --ops."};
  }
  if (const Model& first = *input.needs.unreadable.front(); first.readable) {
    return Finding{"ops-unknown", Severity::note, input.library.path,
                   fmt::format("{}: {}, so no op is called unused", first.path, first.gap),
                   "Pass the verbose log of a real run with --ops."};
  }
  std::vector<std::string> paths;
  paths.reserve(input.needs.unreadable.size());
  for (const Model* model : input.needs.unreadable) paths.push_back(model->path);
  return Finding{
      "ops-unknown", Severity::note, input.library.path,
      join_some(paths, most_models_named) + " could not be read, so no op is called unused",
      "Pass a readable copy of the same name with --model, or all the ops that the unread files need "
      "with --ops and --all-models."};
}

std::optional<Finding> kernels_unread(const RuntimeRuleInput& input) {
  if (input.runtime.complete) return std::nullopt;
  const std::string message =
      input.runtime.registrations.empty()
          ? "Its kernels could not be read, so the models were not checked against it"
          : "Some of its kernels could not be read, so it may have more ops than are listed";
  const bool leaves_models_unchecked = input.runtime.registrations.empty() && !input.needs.models.empty();
  return Finding{"kernels-unread", leaves_models_unchecked ? Severity::warning : Severity::note,
                 input.library.path, message, "Run tare recipe on the models alone, with --runtime-version."};
}

std::optional<Finding> exported_kernels(const RuntimeRuleInput& input) {
  if (input.advice.exported_kernels_kept == 0) return std::nullopt;
  return Finding{"exported-kernels", Severity::note, input.library.path,
                 fmt::format("The saving leaves out {}, which another library may import",
                             count_of(input.advice.exported_kernels_kept, "exported kernel")),
                 "Audit the whole app, so that its other libraries show which exports are used."};
}

}  // namespace tare
