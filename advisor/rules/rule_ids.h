#pragma once

#include <algorithm>
#include <string>
#include <vector>
#include "advisor/rules/op_rules.h"

namespace tare {

// Every Finding::rule, as docs/findings.md lists them.
inline std::vector<std::string> rule_ids() {
  std::vector<std::string> ids{
      "compressed-model",
      "custom-op",
      "damaged-library",
      "desktop-library",
      "desktop-natives",
      "duplicate-files",
      "duplicate-runtime",
      "exported-kernels",
      "extra-abis",
      "float32-weights",
      "identical-tensors",
      "kernels-unread",
      "malformed-library",
      "missing-64-bit",
      "missing-abi-library",
      "missing-jni-class",
      "missing-library",
      "missing-op",
      "missing-op-type",
      "missing-op-version",
      "missing-symbol",
      "missing-weights",
      "model-debug-text",
      "model-without-runtime",
      "more-models",
      "needless-exports",
      "needs-newer-android",
      "ops-unknown",
      "optional-parts",
      "page-size-16k",
      "placeholder-file",
      "play-size-limit",
      "possibly-missing-op",
      "repeated-libcxx",
      "runtime-without-model",
      "symbol-version",
      "too-new-relocations",
      "uninstallable-packing",
      "unloadable-model",
      "unmapped-runtime",
      "unpacked-relocations",
      "unreadable-library",
      "unreadable-package",
      "unstripped-library",
      "unused-ops",
      "unused-weights",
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
