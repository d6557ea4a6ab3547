#include "slimmer/repack/compare_packages.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/neighbours.h"
#include "advisor/rules/rules.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr size_t most_symbols_named = 3;

std::vector<Finding> errors_of(const Inventory& inventory) {
  std::vector<LibraryAdvice> advice(inventory.libraries.size());
  for (size_t i = 0; i < advice.size(); ++i) {
    if (inventory.libraries[i].runtime) advice[i].coverage = cover(inventory, inventory.libraries[i]);
  }
  std::vector<Finding> findings = run_rules({inventory, advice});
  std::erase_if(findings, [](const Finding& finding) { return finding.severity != Severity::error; });
  return findings;
}

void compare_exports(const Inventory& after, const Library& old, const Library& slim, RepackFaults& faults) {
  const std::vector<const Library*> neighbours = neighbours_of(after, slim);
  const auto any_neighbour = [&](auto list, const std::string& symbol) {
    return std::ranges::any_of(
        neighbours, [&](const Library* other) { return std::ranges::binary_search(other->*list, symbol); });
  };
  std::vector<std::string> imported;
  std::vector<std::string> native_methods;
  for (const std::string& symbol : old.exports) {
    if (std::ranges::binary_search(slim.exports, symbol) || any_neighbour(&Library::exports, symbol))
      continue;
    if (symbol.starts_with("Java_")) native_methods.push_back(symbol);
    if (any_neighbour(&Library::imports, symbol)) imported.push_back(symbol);
  }
  if (!imported.empty()) {
    faults.fatal.push_back(fmt::format("{} no longer exports {}, which another library imports", slim.path,
                                       join_some(imported, most_symbols_named)));
  }
  if (!native_methods.empty()) {
    faults.doubtful.push_back(fmt::format("{} no longer exports {}, which Java code may call", slim.path,
                                          join_some(native_methods, most_symbols_named)));
  }
}

void compare_library(const Inventory& after, const Library& old, RepackFaults& faults) {
  const auto slim = std::ranges::find(after.libraries, old.path, &Library::path);
  if (slim == after.libraries.end()) {
    faults.fatal.push_back(fmt::format("the replacement for {} is not a readable native library", old.path));
  } else if (slim->abi != old.abi) {
    faults.fatal.push_back(fmt::format("the replacement for {} is built for {}", old.path, slim->abi));
  } else {
    if (old.android && !slim->android) {
      faults.doubtful.push_back(
          fmt::format("the replacement for {} was not built for Android, and will not load on a device: "
                      "build it with the NDK",
                      old.path));
    }
    compare_exports(after, old, *slim, faults);
  }
}

void compare_model(const Inventory& after, const Model& old, RepackFaults& faults) {
  // One inside a library or a blob moves when that is replaced.
  if (!old.readable || std::ranges::count(after.entries, old.path, &Entry::path) == 0) return;
  const auto model = std::ranges::find(after.models, old.path, &Model::path);
  if (model == after.models.end() || !model->readable || model->runtime != old.runtime) {
    faults.fatal.push_back(
        fmt::format("the replacement for {} is not a readable model for {}", old.path, old.runtime));
  } else if (old.format == "onnx" && model->format == "ort") {
    faults.doubtful.push_back(
        fmt::format("{} is now in .ort format under its old name: load it from bytes, or set "
                    "session.load_model_format to ORT",
                    old.path));
  }
}

}  // namespace

RepackFaults compare_packages(const Inventory& before, const Inventory& after) {
  RepackFaults faults;
  for (const Library& library : before.libraries) compare_library(after, library, faults);
  for (const Model& model : before.models) compare_model(after, model, faults);
  const std::vector<Finding> old_errors = errors_of(before);
  for (const Finding& error : errors_of(after)) {
    const bool is_old = std::ranges::any_of(old_errors, [&](const Finding& old) {
      return old.rule == error.rule && old.path == error.path && old.message == error.message;
    });
    if (!is_old) faults.fatal.push_back(fmt::format("with the new {}, {}", error.path, error.message));
  }
  return faults;
}

}  // namespace tare
