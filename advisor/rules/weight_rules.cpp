// A model's own bytes. Each saving takes a new export and a check of it, so all are conditional.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/needs/ownership.h"
#include "advisor/rules/app_rules.h"
#include "analyzer/ml/model_bytes.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

struct ModelFile {
  size_t index;  // into Inventory::entries
  const Entry& entry;
  const Model& model;
};

// Those that are a whole file.
std::vector<ModelFile> model_files_of(const Inventory& inventory) {
  std::multimap<std::string_view, const Model*> by_path;
  for (const Model& model : inventory.models) by_path.emplace(model.path, &model);
  std::vector<ModelFile> files;
  for (size_t i = 0; i < inventory.entries.size(); ++i) {
    const Entry& entry = inventory.entries[i];
    const auto found = by_path.extract(entry.path);
    if (found && found.mapped()->bytes == entry.bytes) files.push_back({i, entry, *found.mapped()});
  }
  return files;
}

std::optional<std::string> remedy(const Model& model, std::string_view path) {
  return path.empty() ? std::nullopt : std::optional(std::string(trim(file_of(*model.runtime, path))));
}

// `is_listed` chooses the weights to name.
std::optional<Finding> waste_finding(const ModelFile& each, const char* rule, const Waste& waste,
                                     std::string_view what, bool (*is_listed)(const Weight&)) {
  constexpr uint64_t worth_telling = 32'000;
  if (waste.bytes < worth_telling || waste.bytes * 100 < each.model.bytes) return std::nullopt;
  Finding finding{.rule = rule,
                  .severity = Severity::note,
                  .path = each.model.path,
                  .message = fmt::format("{} of it is {}", human_size(waste.bytes), what),
                  .fix = "Export or save the model again without that, and check its outputs.",
                  .snippet = remedy(each.model, each.model.format->remedies.clean_up),
                  .claims = {{each.index, Claim::Part::code, waste.bytes, waste.download_bytes}},
                  .is_conditional = true,
                  .snippet_place = "a Python script"};
  for (const Weight& weight : each.model.breakdown->weights) {
    if (!is_listed(weight)) continue;
    finding.evidence.push_back(fmt::format("{}: {}{}", weight.name, human_size(weight.bytes),
                                           weight.same_as.empty() ? "" : ", the same as " + weight.same_as));
  }
  if (finding.evidence.empty()) finding.evidence = {"tare size -d tensors counts it as [debug text]"};
  shorten(finding.evidence);
  return finding;
}

std::optional<Finding> float32_weights(const ModelFile& each) {
  constexpr uint64_t worth_telling = 1'000'000;
  constexpr uint64_t scales_and_nodes = 1500;  // that a quantizer adds for each tensor
  uint64_t floats = 0;
  uint64_t saved_by_int8 = 0;
  for (const Weight& weight : each.model.breakdown->weights) {
    if (!weight.is_float32 || !weight.is_used || !weight.external_file.empty()) continue;
    floats += weight.bytes;
    if (weight.can_be_int8)
      saved_by_int8 += weight.bytes / 4 * 3 - std::min(weight.bytes / 4 * 3, scales_and_nodes);
  }
  if (floats < worth_telling) return std::nullopt;
  const Entry& entry = each.entry;
  const double packing =
      static_cast<double>(entry.download_bytes.value_or(entry.bytes)) / static_cast<double>(entry.bytes);
  Finding finding{.rule = "float32-weights",
                  .severity = Severity::note,
                  .path = each.model.path,
                  .message = fmt::format("{} of its weights are float32", human_size(floats)),
                  .fix =
                      "Convert or quantize it, and check its accuracy and speed on your own data: both "
                      "change. The new model has other ops, so audit and prune again.",
                  .evidence = {fmt::format("as float16, the model would be about {} bytes",
                                           with_commas(entry.bytes - floats / 2))},
                  .snippet = remedy(each.model, each.model.format->remedies.quantize),
                  .claims = {{each.index, Claim::Part::code, floats / 2,
                              static_cast<uint64_t>(static_cast<double>(floats) / 2 * packing)}},
                  .is_conditional = true,
                  .snippet_place = "a Python script"};
  if (saved_by_int8 > floats / 2)
    finding.evidence.push_back(
        fmt::format("as int8, about {} bytes", with_commas(entry.bytes - saved_by_int8)));
  return finding;
}

}  // namespace

std::vector<Finding> wasteful_models(const Inventory& inventory) {
  std::vector<Finding> findings;
  for (const ModelFile& each : model_files_of(inventory)) {
    const ModelBytes* bytes = each.model.breakdown.get();
    // An SDK's model is not the app's to change.
    if (bytes == nullptr || ownership_of(inventory, nullptr, each.model).standing != Ownership::Standing::own)
      continue;
    for (std::optional<Finding> finding :
         {waste_finding(each, "identical-tensors", bytes->repeated, "copies of other tensors",
                        [](const Weight& weight) { return !weight.same_as.empty(); }),
          waste_finding(each, "unused-weights", bytes->unused, "weights that no op reads",
                        [](const Weight& weight) { return !weight.is_used; }),
          waste_finding(each, "model-debug-text", bytes->debug_text, "text for debugging",
                        [](const Weight&) { return false; }),
          float32_weights(each)}) {
      if (finding) findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

// An app copies both files out before it opens the model, so the weights may lie in any folder, or in pieces.
std::vector<Finding> missing_weights(const AppRuleInput& input) {
  if (input.app.kind == AppKind::files) return {};
  std::vector<Finding> findings;
  for (const ModelFile& each : model_files_of(input.inventory)) {
    if (each.model.external_files.empty() ||
        std::ranges::count(input.files, each.index, &AppFile::index) == 0)
      continue;
    for (const auto& [name, size] : each.model.external_files) {
      std::optional<uint64_t> largest;
      bool is_wrapped = false;
      for (const Entry& entry : input.inventory.entries) {
        const std::string_view file = base_name(entry.path);
        if (entry.app != each.entry.app || entry.path == each.model.path ||
            !file.starts_with(base_name(name)))
          continue;
        is_wrapped |= file != base_name(name);
        largest = std::max(largest.value_or(0), entry.bytes);
      }
      if (is_wrapped || largest >= size) continue;
      // With no permission for the network, it cannot fetch them.
      const bool is_certain = largest || (input.app.is_whole() && !input.app.manifest.uses_internet);
      const std::string cause =
          largest ? fmt::format("has {} of the {} bytes", with_commas(*largest), with_commas(size))
                  : "is not in the app";
      findings.push_back({.rule = "missing-weights",
                          .severity = is_certain ? Severity::error : Severity::warning,
                          .path = each.model.path,
                          .message = fmt::format("It {} not load: it keeps weights in {}, which {}",
                                                 is_certain ? "will" : "may", name, cause),
                          .fix = "Ship the whole of that file beside it, unless the app downloads it. Or "
                                 "save the model with its weights inside.",
                          .evidence = {fmt::format("{} {}", name, cause)},
                          .may_break = true});
    }
  }
  return findings;
}

}  // namespace tare
