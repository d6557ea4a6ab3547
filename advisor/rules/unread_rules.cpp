#include "advisor/rules/unread_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/elf/image.h"
#include "analyzer/package/layout.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool is_named_like_runtime(std::string_view path) {
  const std::string name = lower_case(base_name(path));
  const auto is_in_name = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return std::ranges::any_of(known_runtimes(), [&](const Runtime* runtime) {
    return std::ranges::any_of(runtime->library_words, is_in_name);
  });
}

bool has_model_with_no_runtime(const Inventory& inventory, const std::string& abi) {
  return std::ranges::any_of(inventory.models, [&](const Model& model) {
    return model.runtime != nullptr && std::ranges::none_of(inventory.libraries, [&](const Library& library) {
             return library.abi == abi && library.holds(*model.runtime);
           });
  });
}

// Apps also give the name of a library to data, so that Android unpacks it, and keep among their assets
// libraries that they decrypt. Neither is a fault.
bool may_be_needed(const Inventory& inventory, const Entry& entry) {
  if (entry.category == Category::assets || entry.category == Category::resources ||
      entry.category == Category::metadata)
    return false;
  const bool is_unpacked = entry.hash.has_value();
  return entry.type == "elf" || !is_unpacked || is_named_like_runtime(entry.path) ||
         (!entry.abi.empty() && has_model_with_no_runtime(inventory, entry.abi));
}

bool is_named_like_package(std::string_view path) {
  const std::string name = lower_case(base_name(path));
  return is_one_of(name.substr(name.rfind('.') + 1), {"apk", "aab", "aar", "apks", "xapk"});
}

std::optional<Finding> unread_file(const Inventory& inventory, const Entry& entry, const Diagnostic& cause) {
  Finding finding{
      .severity = Severity::error,
      .path = entry.path,
      .fix =
          "Get a fresh copy, or raise the limit if one is named. If the app never loads the file as "
          "it is, --suppress this finding."};
  const std::string_view why = std::string_view(cause.message).substr(0, cause.message.rfind(';'));
  if (is_named_like_library(entry.path) && may_be_needed(inventory, entry)) {
    finding.rule = "unreadable-library";
    finding.message = fmt::format("The library may not load, and no model was checked against it ({})", why);
    if (!entry.abi.empty()) finding.abi = entry.abi;
  } else if (is_named_like_package(entry.path) && !entry.app && entry.category == Category::other) {
    finding.rule = "unreadable-package";
    finding.message = fmt::format("Nothing in the package was checked ({})", why);
  } else {
    return std::nullopt;
  }
  return finding;
}

}  // namespace

std::vector<Finding> unread_files(const Inventory& inventory, const std::vector<Finding>& told) {
  std::set<std::string_view> failed;
  for (const Finding& finding : told) {
    if (finding.severity == Severity::error) failed.insert(finding.path);
  }
  std::multimap<std::string_view, const Diagnostic*> unread;
  for (const Diagnostic& each : inventory.diagnostics) {
    if (each.is_unread && !failed.contains(each.path)) unread.emplace(each.path, &each);
  }
  std::vector<Finding> findings;
  for (const Entry& entry : inventory.entries) {
    const auto found = unread.extract(entry.path);
    if (!found) continue;
    if (auto finding = unread_file(inventory, entry, *found.mapped()))
      findings.push_back(std::move(*finding));
  }
  for (const Library& library : inventory.libraries) {
    const Image& image = *library.image;
    if (image.is_loadable || image.damage.empty() || failed.contains(library.path)) continue;
    const bool is_installed = library.app && std::ranges::any_of(inventory.entries, [&](const Entry& entry) {
                                return entry.path == library.path && entry.category == Category::native;
                              });
    if (!is_installed && !library.runtime && !is_named_like_runtime(library.path)) continue;
    findings.push_back({.rule = "damaged-library",
                        .severity = Severity::error,
                        .path = library.path,
                        .message = "The library is too damaged to load: " + image.damage.front(),
                        .fix = "Get a fresh copy.",
                        .abi = library.abi});
  }
  return findings;
}

}  // namespace tare
