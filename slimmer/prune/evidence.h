// The runs by which one pruned library is judged.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "slimmer/prune/verify_pruned.h"
#include "slimmer/verify/check_registry.h"

namespace tare {

struct Evidence {
  std::optional<Comparison> comparison;   // if it has models
  std::optional<RegistryCheck> registry;  // if it has a list of ops, or no model passed
  std::optional<std::string>
      jni_obstacle;                  // if it has a Java binding: why that was not driven, or else empty
  std::set<std::string> own_models;  // by path; the others came with an SDK, and may need its custom ops
  bool has_lost_xnnpack = false;     // which its models used without the app's asking

  std::string question;  // under which the cache may keep it; empty if it may not
  bool is_cached = false;
  Fingerprints user_files;  // that the runs read
};

// What a library's runs may take besides itself.
struct Company {
  const std::vector<ChangedLibrary>& changed;
  std::vector<Blob> jars;
  Inventory spares;
};

// From the cache, or else by running both libraries.
Evidence gather_evidence(const PruneContext& context, const ChangedLibrary& library, const Company& company);

// For evidence that was found to pass.
void store_evidence(const Cache& cache, const Evidence& evidence);

}  // namespace tare
