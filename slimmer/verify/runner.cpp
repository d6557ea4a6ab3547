#include "slimmer/verify/runner.h"

#include "advisor/savings/saving_rules.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

std::string titles_of(bool (*is_listed)(const Runtime& runtime)) {
  std::vector<std::string> titles;
  for (const Runtime* runtime : known_runtimes()) {
    if (is_listed(*runtime)) titles.push_back(runtime->title);
  }
  if (titles.size() < 2) return join(titles, "");
  return join(std::span(titles).first(titles.size() - 1), ", ") + " or " + titles.back();
}

}  // namespace

std::vector<const Runtime*> runnable_runtimes() {
  std::vector<const Runtime*> runtimes(known_runtimes().begin(), known_runtimes().end());
  std::erase_if(runtimes, [](const Runtime* runtime) { return runtime->runner == nullptr; });
  return runtimes;
}

std::string runnable_titles() {
  return titles_of([](const Runtime& runtime) { return runtime.runner != nullptr; });
}

std::string prunable_titles() {
  return titles_of(
      [](const Runtime& runtime) { return runtime.savings != nullptr && runtime.savings->can_be_pruned; });
}

}  // namespace tare
