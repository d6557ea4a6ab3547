#include <algorithm>

#include <fmt/core.h>
#include <set>
#include "advisor/needs/other_stacks.h"
#include "advisor/overview/overview.h"
#include "analyzer/package/app.h"
#include "analyzer/support/text.h"

namespace tare {

namespace {

std::vector<std::string> left_unchecked(const Inventory& inventory) {
  std::set<std::string> gaps;
  for (const App& app : find_apps(inventory)) {
    if (app.abis.front().abi.empty()) continue;
    if (!app.is_whole()) {
      gaps.insert("the libraries and Java classes that an app must supply");
      continue;
    }
    if (!app.manifest.sdk.min) gaps.insert("old Android versions, since no minSdk is stated");
  }
  for (const OtherStack& stack : find_other_stacks(inventory))
    gaps.insert(fmt::format("the ops of {}", stack.runtime->name));
  return {gaps.begin(), gaps.end()};
}

// A library that holds a runtime on another ABI, and shows none on its own.
const Library* unrecognised_twin(const Inventory& inventory) {
  const auto found = std::ranges::find_if(inventory.libraries, [&](const Library& library) {
    return !library.runtime && std::ranges::any_of(inventory.libraries, [&](const Library& other) {
      return other.runtime && other.abi != library.abi && base_name(other.path) == base_name(library.path);
    });
  });
  return found == inventory.libraries.end() ? nullptr : &*found;
}

AuditVerdict judge(const Inventory& inventory, const Advice& advice) {
  if (std::ranges::count(advice.findings, Severity::error, &Finding::severity) != 0)
    return {Health::broken, "Will break"};

  if (std::ranges::any_of(advice.findings, &Finding::may_break))
    return {Health::unsure, "Check", "a library or a model may not load; see the findings."};

  const bool has_unmapped = std::ranges::count(advice.findings, "unmapped-runtime", &Finding::rule) != 0;
  size_t runtimes = 0;
  size_t checked = 0;
  size_t without_kernels = 0;
  bool has_doubt = false;
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    const auto& runtime = inventory.libraries[i].runtime;
    if (!runtime || inventory.libraries[i].is_stray()) continue;
    const Coverage& coverage = advice.libraries[i].coverage;
    ++runtimes;
    if (runtime->features.contains(feature::no_kernels)) {
      ++without_kernels;
    } else if (coverage.known && (runtime->complete || !runtime->registrations.empty())) {
      ++checked;
    }
    has_doubt = has_doubt || !coverage.missing.empty();
  }
  const bool read_all = inventory.diagnostics.empty();
  if (runtimes == 0 && !read_all)
    return {Health::unsure, "Not checked",
            "some files could not be read, and may hold an ML runtime; see below."};
  if (runtimes == 0 && has_unmapped)
    return {Health::unsure, "Partly checked",
            "nothing stops its libraries from loading, but the ops of its ML runtime are not mapped."};
  if (runtimes == 0 && !inventory.models.empty())
    return {Health::unsure, "Not checked", "no ML runtime was found to check the models against."};
  if (runtimes == 0) {
    return {Health::good, "No errors",
            find_other_stacks(inventory).empty() ? "No ML runtime was found."
                                                 : "It holds only an add-on to an ML runtime."};
  }
  if (has_doubt)
    return {Health::unsure, "Check", "a model needs ops that the runtime may not have; see the findings."};
  if (checked == 0) {
    return {Health::unsure, "Not checked",
            "no model was compared with the runtime, so no op is called unused; see the findings."};
  }
  if (const Library* twin = unrecognised_twin(inventory))
    return {Health::unsure, "Partly checked",
            fmt::format("no runtime was recognised in {}, so the models were not checked on {}.", twin->path,
                        twin->abi)};
  const bool is_whole = checked + without_kernels == runtimes && read_all && !has_unmapped &&
                        std::ranges::count(advice.findings, "model-without-runtime", &Finding::rule) == 0;
  if (!is_whole)
    return {Health::unsure, "Partly checked", "some files, runtimes or models were left out; see below."};
  if (std::ranges::count(advice.findings, "more-models", &Finding::rule) != 0)
    return {Health::good, "No errors",
            "The runtime can run the models that were found, but the app may have more."};
  return {Health::good, "No errors", "The runtime has every op that the models need."};
}

}  // namespace

AuditVerdict verdict_of(const Inventory& inventory, const Advice& advice) {
  AuditVerdict verdict = judge(inventory, advice);
  verdict.unchecked = left_unchecked(inventory);
  return verdict;
}

}  // namespace tare
