#include "slimmer/repack/compare_packages.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/rules/rules.h"
#include "slimmer/repack/compare_library.h"

namespace tare {
namespace {

std::vector<Finding> errors_of(const Inventory& inventory) {
  std::vector<LibraryAdvice> advice(inventory.libraries.size());
  for (size_t i = 0; i < advice.size(); ++i) {
    if (inventory.libraries[i].runtime) advice[i].coverage = cover(inventory, inventory.libraries[i]);
  }
  std::vector<Finding> findings = run_rules({inventory, advice});
  std::erase_if(findings, [](const Finding& finding) { return finding.severity != Severity::error; });
  return findings;
}

void compare_model(const Repacked& package, const Model& old, RepackFaults& faults) {
  const Inventory& after = package.after;
  // One inside a library or a blob moves when that is replaced.
  if (!old.readable || std::ranges::count(after.entries, old.path, &Entry::path) == 0) return;
  const auto model = std::ranges::find(after.models, old.path, &Model::path);
  if (model == after.models.end() || !model->readable || model->runtime != old.runtime) {
    faults.fatal.push_back(
        fmt::format("the replacement for {} is not a readable model for {}", old.path, old.runtime->name));
  } else if (model->format == old.format->converts_to && !package.accepts_converted) {
    faults.fatal.push_back(
        fmt::format("{} would be in .{} format under its old name, which fails if the app opens it by path; "
                    "pass --accept-converted if it loads it from bytes, or tells the runtime its format",
                    old.path, model->format->extensions.front()));
  }
}

}  // namespace

RepackFaults compare_packages(const Repacked& package) {
  RepackFaults faults;
  for (const Library& library : package.before.libraries) compare_library(package, library, faults);
  for (const Model& model : package.before.models) compare_model(package, model, faults);
  const std::vector<Finding> old_errors = errors_of(package.before);
  for (const Finding& error : errors_of(package.after)) {
    const bool is_old = std::ranges::any_of(old_errors, [&](const Finding& old) {
      return old.rule == error.rule && old.path == error.path && old.message == error.message;
    });
    if (!is_old) faults.fatal.push_back(fmt::format("with the new {}, {}", error.path, error.message));
  }
  return faults;
}

}  // namespace tare
