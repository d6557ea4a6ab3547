// Will each library load, and find its Java classes?
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/loading/jni_classes.h"
#include "advisor/loading/load_faults.h"
#include "advisor/rules/app_rules.h"
#include "analyzer/package/entry_facts.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr const char* rule_of_fault[] = {"missing-library", "missing-symbol", "symbol-version",
                                         "needs-newer-android", "malformed-library"};

bool is_installed(const AppLibrary& each) {
  return each.entry->category == Category::native && !each.entry->abi.empty();
}

// Loose files go together only if they share a folder. A module that comes later is not there for the base.
bool is_there_for(const AppRuleInput& input, const AppLibrary& user, const AppLibrary& other) {
  const auto folder_of = [](const AppLibrary& each) {
    return each.entry->path.substr(0, each.entry->path.rfind('/') + 1);
  };
  if (!is_installed(other) || other.entry->abi != user.entry->abi) return false;
  if (input.app.kind == AppKind::files) return folder_of(other) == folder_of(user);
  return other.module->delivery == Delivery::install_time || user.module->delivery != Delivery::install_time;
}

AppProcess process_of(const AppRuleInput& input, const AppLibrary& user) {
  const Manifest& manifest = input.app.manifest;
  // An AAR's targetSdk is not the app's.
  AppProcess process{.min_sdk = input.min_sdk,
                     .target_sdk = input.app.is_whole() ? manifest.sdk.target : std::nullopt};
  for (const AppLibrary& other : input.libraries) {
    if (is_there_for(input, user, other)) process.libraries.push_back(other.library);
  }
  for (const AppFile& file : input.files) {
    if (const Manifest* own = fact_of(*file.entry, &EntryFacts::manifest))
      process.device_libraries.insert(own->native_libraries.begin(), own->native_libraries.end());
    const std::string_view name = base_name(file.entry->path);
    // A packer adds its own ending.
    if (const size_t end = name.find(".so");
        end != std::string_view::npos && (file.entry->abi.empty() || file.entry->abi == user.entry->abi))
      process.other_files.emplace(name.substr(0, end + 3));
  }
  return process;
}

Finding finding_of(const AppRuleInput& input, const AppLibrary& each, LoadFault fault) {
  // Below the API level that it needs, an app may well know not to load a library that it can do without.
  const bool is_for_old_devices = fault.kind == LoadFault::Kind::newer_android;
  const bool is_certain = fault.is_certain && input.app.is_whole();
  const size_t others = fault.evidence.size() - 1;
  shorten(fault.evidence);
  return {.rule = rule_of_fault[static_cast<size_t>(fault.kind)],
          .severity = is_for_old_devices ? each.severity_if_unloadable()
                      : is_certain       ? Severity::error
                                         : Severity::warning,
          .path = each.entry->path,
          .message =
              fmt::format("It {} not load{}: it {}{}", is_certain || is_for_old_devices ? "will" : "may",
                          is_for_old_devices ? fmt::format(" before API {}", fault.first_sdk) : "",
                          fault.cause, others == 0 ? "" : fmt::format("; and {} more", with_commas(others))),
          .fix = std::move(fault.fix),
          .evidence = std::move(fault.evidence),
          .abi = each.library->abi,
          .may_break = true};
}

}  // namespace

std::vector<Finding> unloadable_libraries(const AppRuleInput& input) {
  std::vector<Finding> findings;
  for (const AppLibrary& each : input.libraries) {
    if (!is_installed(each) || !each.is_loaded() ||
        (input.app.kind == AppKind::files && !each.library->android))
      continue;
    for (LoadFault& fault : find_load_faults(*each.library, process_of(input, each))) {
      // The app that takes a library brings the others.
      if (fault.kind != LoadFault::Kind::missing_library || input.app.is_whole())
        findings.push_back(finding_of(input, each, std::move(fault)));
    }
  }
  return findings;
}

std::vector<Finding> desktop_libraries(const AppRuleInput& input) {
  if (input.app.kind == AppKind::files) return {};
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    if (!is_installed(each) || !each.library->is_for_desktop) return std::nullopt;
    const auto is_loader = [](const AppLibrary& other) {
      return other.image().soname.starts_with("ld-linux") || other.image().soname.starts_with("ld-musl");
    };
    // An app that brings Linux's own loader runs such programs itself.
    if (std::ranges::any_of(input.libraries, is_loader)) return std::nullopt;
    return Finding{
        .rule = "desktop-library",
        .severity = Severity::error,
        .message = "It will not load: it is built for desktop Linux, whose C library Android lacks",
        .fix = "Package the Android build of this library in its place.",
        .evidence = {"it needs " + join(each.image().needed, ", ")}};
  });
}

// The lookup may lie in code that the app never reaches.
std::vector<Finding> shrunk_jni_classes(const AppRuleInput& input) {
  std::vector<const JavaCode*> dex_files;
  for (const AppFile& file : input.files) {
    const JavaCode* code = fact_of(*file.entry, &EntryFacts::java);
    if (code != nullptr && code->dex_version) dex_files.push_back(code);
  }
  if (!input.app.is_whole()) return {};
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    std::vector<std::string> missing =
        each.is_loaded() ? missing_jni_classes(*each.library, dex_files) : std::vector<std::string>();
    if (missing.empty()) return std::nullopt;
    std::set<std::string> rules;
    for (const std::string& name : missing)
      rules.insert(fmt::format("-keep class {}.** {{ *; }}", name.substr(0, name.rfind('.'))));
    const std::string message = fmt::format(
        "It looks up {}, which the app's code lacks, so that call will crash", join_some(missing, 3));
    shorten(missing);
    return Finding{
        .rule = "missing-jni-class",
        .severity = Severity::warning,
        .message = message,
        .fix = "R8 removes or renames a class that only native code uses. Add to proguard-rules.pro: " +
               join(rules, " "),
        .evidence = missing,
        .snippet = join(rules, "\n"),
        .may_break = true,
        .snippet_place = "app/proguard-rules.pro"};
  });
}

}  // namespace tare
