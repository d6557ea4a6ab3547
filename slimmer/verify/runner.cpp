#include "slimmer/verify/runner.h"

#include "analyzer/support/text.h"

namespace tare {

std::vector<const Runtime*> runnable_runtimes() {
  std::vector<const Runtime*> runtimes(known_runtimes().begin(), known_runtimes().end());
  std::erase_if(runtimes, [](const Runtime* runtime) { return runtime->runner == nullptr; });
  return runtimes;
}

std::string runnable_titles() {
  std::vector<std::string_view> titles;
  for (const Runtime* runtime : runnable_runtimes()) titles.push_back(runtime->title);
  return join(titles, " or ");
}

}  // namespace tare
