#pragma once

#include <algorithm>
#include <string>
#include <vector>
#include "advisor/rules/op_rules.h"

namespace tare {

// Every Finding::rule, as docs/findings.md lists them.
inline std::vector<std::string> rule_ids() {
  std::vector<std::string> ids{
      "compressed-model",      "custom-op",           "damaged-library",       "desktop-natives",
      "duplicate-files",       "duplicate-runtime",   "exported-kernels",      "extra-abis",
      "kernels-unread",        "missing-64-bit",      "missing-abi-library",   "missing-op",
      "missing-op-type",       "missing-op-version",  "model-without-runtime", "more-models",
      "needless-exports",      "ops-unknown",         "optional-parts",        "page-size-16k",
      "placeholder-file",      "play-size-limit",     "possibly-missing-op",   "repeated-libcxx",
      "runtime-without-model", "too-new-relocations", "unloadable-model",      "unpacked-relocations",
      "unreadable-library",    "unreadable-package",  "unstripped-library",    "unused-ops",
      "wrong-abi-library",
  };
  for (const Runtime* runtime : known_runtimes()) {
    if (runtime->rules != nullptr)
      ids.insert(ids.end(), runtime->rules->ids.begin(), runtime->rules->ids.end());
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace tare
