#include "advisor/rules/advice.h"

#include "advisor/rules/rules.h"

namespace tare {

Advice advise(const Inventory& inventory, Workers& workers, std::optional<int> min_sdk) {
  Advice advice;
  advice.libraries.resize(inventory.libraries.size());
  workers.for_each(inventory.libraries.size(), [&](size_t i) {
    advice.libraries[i] = advise_library(inventory, inventory.libraries[i], workers, min_sdk);
  });
  advice.findings = run_rules({inventory, advice.libraries});
  return advice;
}

}  // namespace tare
