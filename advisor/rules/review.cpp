#include "advisor/rules/review.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "advisor/rules/app_rules.h"
#include "advisor/rules/unread_rules.h"

namespace tare {
namespace {

// Within one severity, findings come in this order, after those about ops.
constexpr std::vector<Finding> (*app_rules[])(const AppRuleInput&) = {
    uninstallable_packing, desktop_libraries,     unloadable_libraries,  shrunk_jni_classes,
    missing_weights,       placeholder_files,     page_size_16k,         play_size_limits,
    too_new_relocations,   wrong_abi_libraries,   missing_abi_libraries, missing_64_bit,
    compressed_models,     desktop_natives,       unstripped_libraries,  extra_abis,
    duplicate_runtimes,    runtime_without_model, duplicate_files,       static_cxx_runtimes,
    needless_exports,      unpacked_relocations,
};

// An AAR's minSdk is only the least that an app using it may have.
std::optional<int> min_sdk_of(const App& app, const ReviewOptions& options) {
  const std::optional<int> stated = app.manifest.sdk.min;
  if (app.kind == AppKind::aar) return std::max(stated, options.min_sdk);
  return stated ? stated : options.min_sdk;
}

using Libraries = std::multimap<std::pair<size_t, std::string_view>, const Library*>;  // by input and path

// Takes the app's libraries out of `libraries`.
void gather_files(AppRuleInput& input, Libraries& libraries) {
  for (const Module& module : input.app.modules) {
    if (module.delivery == Delivery::alternative) continue;
    for (const size_t index : module.entries) {
      const AppFile file{index, &input.inventory.entries[index], &module};
      input.files.push_back(file);
      if (const auto found = libraries.extract({file.entry->input, file.entry->path}))
        input.libraries.push_back({file, found.mapped()});
    }
  }
  std::ranges::stable_sort(input.libraries, {}, [](const AppLibrary& each) { return each.entry->abi; });
}

// runtime-without-model says the same of an app, and what it costs.
void drop_retold_findings(std::vector<Finding>& findings) {
  std::set<std::string> retold;
  for (const Finding& finding : findings) {
    if (finding.rule == "runtime-without-model") retold.insert(finding.path);
  }
  std::erase_if(findings, [&](const Finding& each) {
    return each.rule == "ops-unknown" && retold.contains(each.path);
  });
}

}  // namespace

Advice review(const Inventory& inventory, const ReviewOptions& options, Workers& workers) {
  Advice advice = advise(inventory, workers, options.min_sdk);
  Libraries libraries;
  for (const Library& library : inventory.libraries)
    libraries.emplace(Libraries::key_type(library.input, library.path), &library);
  const std::vector<App> apps = find_apps(inventory);
  std::vector<AppRuleInput> inputs;
  inputs.reserve(apps.size());
  for (const App& app : apps) {
    inputs.push_back({inventory, app, options, workers, min_sdk_of(app, options)});
    gather_files(inputs.back(), libraries);
  }

  std::vector<std::vector<Finding>> found(std::size(app_rules) * inputs.size());
  workers.for_each(found.size(),
                   [&](size_t i) { found[i] = app_rules[i / inputs.size()](inputs[i % inputs.size()]); });
  for (std::vector<Finding>& part : found) std::ranges::move(part, std::back_inserter(advice.findings));
  std::ranges::move(wasteful_models(inventory), std::back_inserter(advice.findings));
  std::ranges::move(unread_files(inventory, advice.findings), std::back_inserter(advice.findings));
  drop_retold_findings(advice.findings);
  std::ranges::stable_sort(advice.findings, std::greater(), &Finding::severity);
  return advice;
}

}  // namespace tare
