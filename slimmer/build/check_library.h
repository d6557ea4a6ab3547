#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "advisor/recipe/recipe.h"

namespace tare {

enum class Outcome { passed, failed, skipped };

struct BuildCheck {
  std::string name;  // as docs/rebuild.md lists them
  Outcome outcome = Outcome::passed;
  std::string detail;
};

struct BuiltLibrary {
  std::string runtime;
  std::string abi;
  std::string name;
  uint64_t bytes = 0;
  std::optional<uint64_t> download_bytes;
  std::optional<Original> original;  // the one of the same name and ABI
  std::vector<BuildCheck> checks;

  bool passed() const;
};

// Audits <abi>/<name> against the recipe that made it, without running it. Its imports are looked up in
// `sysroot`, unless that is empty or the library is for Android.
BuiltLibrary check_library(const RuntimeRecipe& recipe, const std::filesystem::path& path,
                           const std::string& sysroot, Workers& workers);

}  // namespace tare
