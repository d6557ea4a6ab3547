#include <algorithm>

#include "advisor/overview/overview.h"

namespace tare {

AuditVerdict verdict_of(const Inventory& inventory, const Advice& advice) {
  if (std::ranges::count(advice.findings, Severity::error, &Finding::severity) != 0)
    return {Health::broken, "Will break"};

  size_t runtimes = 0;
  size_t checked = 0;
  size_t without_kernels = 0;
  bool has_doubt = false;
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    const auto& runtime = inventory.libraries[i].runtime;
    if (!runtime) continue;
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
  if (runtimes == 0 && !inventory.models.empty())
    return {Health::unsure, "Not checked", "no ML runtime was found to check the models against."};
  if (runtimes == 0) return {Health::good, "No errors", "No ML runtime was found."};
  if (has_doubt)
    return {Health::unsure, "Check", "a model needs ops that the runtime may not have; see the findings."};
  if (checked == 0) {
    return {Health::unsure, "Not checked",
            "the ops could not be compared, so no saving is claimed; see the findings."};
  }
  const bool is_whole = checked + without_kernels == runtimes && read_all &&
                        std::ranges::count(advice.findings, "model-without-runtime", &Finding::rule) == 0;
  if (!is_whole)
    return {Health::unsure, "Partly checked", "some files, runtimes or models were left out; see below."};
  if (std::ranges::count(advice.findings, "more-models", &Finding::rule) != 0)
    return {Health::good, "No errors",
            "The runtime can run the models that were found, but the app may have more."};
  return {Health::good, "No errors", "The runtime has every op that the models need."};
}

}  // namespace tare
