#pragma once

#include <string>
#include <vector>

namespace tare {

// Every Finding::rule, as docs/findings.md lists them.
inline std::vector<std::string> rule_ids() {
  return {
      "compressed-model",
      "custom-op",
      "damaged-library",
      "desktop-natives",
      "duplicate-files",
      "duplicate-runtime",
      "exported-kernels",
      "extra-abis",
      "flex-not-attached",
      "flex-op",
      "flex-version-mismatch",
      "kernels-unread",
      "missing-64-bit",
      "missing-abi-library",
      "missing-delegate",
      "missing-flex-library",
      "missing-op",
      "missing-op-type",
      "missing-op-version",
      "missing-optimizer-op",
      "model-without-runtime",
      "more-models",
      "needless-exports",
      "ops-unknown",
      "optional-parts",
      "page-size-16k",
      "placeholder-file",
      "play-size-limit",
      "possibly-missing-op",
      "repeated-libcxx",
      "runtime-without-model",
      "too-new-relocations",
      "tvm-missing-part",
      "tvm-rpc",
      "tvm-wrong-library",
      "tvm-wrong-params",
      "tvm-wrong-runtime",
      "unloadable-model",
      "unpacked-relocations",
      "unreadable-library",
      "unreadable-package",
      "unstripped-library",
      "unused-delegate",
      "unused-dtypes",
      "unused-flex-library",
      "unused-ops",
      "wrong-abi-library",
  };
}

}  // namespace tare
