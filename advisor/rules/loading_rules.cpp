#include <fmt/core.h>

#include <algorithm>

#include "advisor/rules/app_rules.h"
#include "advisor/rules/page_size.h"
#include "advisor/savings/relocation_tables.h"
#include "analyzer/ml/model_names.h"
#include "analyzer/package/file_type.h"
#include "analyzer/support/pattern.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr int first_sdk_with_large_pages = 35;

// A library that is compressed, or extracted at install time, is not mapped from the APK.
std::optional<std::string> packing_fault(const App& app, const AppLibrary& each) {
  if (app.manifest.extracts_native_libraries.value_or(false)) return std::nullopt;
  if (app.bundle_config && app.bundle_config->library_alignment.value_or(large_page_size) < large_page_size)
    return "BundleConfig.pb has libraries stored at 4 KB offsets";
  const uint64_t offset = each.entry->data_offset.value_or(0);
  if (!each.module->is_apk || each.entry->is_compressed || offset % large_page_size == 0) return std::nullopt;
  return fmt::format("it is stored at offset {} of the APK, which is no multiple of 16,384",
                     with_commas(offset));
}

// A pattern with braces is taken to match.
bool is_stored_in_apks(const BundleConfig& config, const std::string& name) {
  return std::ranges::any_of(config.uncompressed_globs, [&](const std::string& glob) {
    return glob.find('{') != std::string::npos || matches_glob(glob, name);
  });
}

// Such a model is opened through openFd(), and so is a bundle of them that is named like one.
bool is_mapped_model(const AppRuleInput& input, const AppFile& file) {
  const Entry& entry = *file.entry;
  if (entry.category != Category::assets && entry.category != Category::resources) return false;
  const ModelFormat* own = find_model_format(entry.type);
  if (own != nullptr) return own->is_mapped;
  const ModelFormat* named = parse_model_name(entry.path).format;
  return named != nullptr && named->is_mapped &&
         std::ranges::any_of(input.inventory.models, [&](const Model& model) {
           return model.format == named && std::ranges::count(model.location.archives, entry.path) != 0;
         });
}

}  // namespace

std::vector<Finding> page_size_16k(const AppRuleInput& input) {
  // An AAR's targetSdk is not the app's.
  const int target = input.app.kind == AppKind::aar ? 0 : input.app.manifest.sdk.target.value_or(0);
  const bool is_required = target >= first_sdk_with_large_pages;
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    if (!each.is_loaded() || !can_meet_large_pages(each.image())) return std::nullopt;
    Finding finding{"page-size-16k", is_required ? Severity::error : Severity::warning};
    if (const auto fault = large_page_fault(each.image())) finding.evidence = {*fault};
    const bool must_relink = !finding.evidence.empty();
    const std::optional<std::string> packing = packing_fault(input.app, each);
    if (!must_relink && !packing) return std::nullopt;

    finding.message =
        fmt::format("It is not {} for 16 KB pages, which Play requires {}", must_relink ? "linked" : "packed",
                    is_required ? fmt::format("at targetSdk {}", target) : "from targetSdk 35 on");
    std::vector<std::string> steps;
    if (must_relink) {
      finding.snippet = "-Wl,-z,max-page-size=16384 -Wl,-z,common-page-size=16384";
      finding.snippet_place = linker_flags;
      steps.push_back("Update it, or link it with " + *finding.snippet + ".");
    }
    if (packing) {
      finding.evidence.push_back(*packing);
      if (!must_relink && each.module->is_apk) finding.snippet = zipalign_command(*each.module);
      steps.emplace_back(
          each.module->is_apk
              ? "Pack with Android Gradle Plugin 8.5.1 or later, or run zipalign -P 16 before signing."
              : "Build the bundle with Android Gradle Plugin 8.5.1 or later.");
    }
    finding.fix = join(steps, " ");
    return finding;
  });
}

std::vector<Finding> too_new_relocations(const AppRuleInput& input) {
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    const std::optional<TableFormat> format = newest_packed_format(each.image());
    if (!input.min_sdk || !each.is_loaded() || !format || format->first_sdk <= *input.min_sdk)
      return std::nullopt;
    const std::string flag = packing_flag(*input.min_sdk);
    return Finding{
        .rule = "too-new-relocations",
        .severity = each.severity_if_unloadable(),
        .message = fmt::format("Its relocations need API {}, so it crashes if loaded at minSdk {}",
                               format->first_sdk, *input.min_sdk),
        .fix = fmt::format("Link it with {}, or load it only from API {} on.", flag, format->first_sdk),
        .evidence = {fmt::format("it has a {} table", format->name)},
        .snippet = flag,
        .may_break = true,
        .snippet_place = linker_flags};
  });
}

std::vector<Finding> placeholder_files(const AppRuleInput& input) {
  if (input.app.kind == AppKind::files) return {};
  std::vector<Finding> findings;
  for (const AppFile& file : input.files) {
    const Entry& entry = *file.entry;
    const bool is_pointer = entry.type == lfs_pointer;
    if (!is_pointer && entry.type != web_page) continue;
    const bool is_model = parse_model_name(entry.path).format != nullptr;
    if (!is_pointer && !is_model && entry.category != Category::native) continue;
    findings.push_back(
        {.rule = "placeholder-file",
         .severity = is_model || entry.category == Category::native ? Severity::error : Severity::warning,
         .path = entry.path,
         .message = is_pointer ? "It is a Git LFS pointer, not the file itself"
                               : "It is an HTML page, perhaps from a failed download",
         .fix = is_pointer ? "Run git lfs pull before building. In GitHub Actions, check out with lfs: true."
                           : "Download it again, from its raw address.",
         .evidence = {fmt::format("it is {} of text", human_size(entry.bytes))}});
  }
  return findings;
}

std::vector<Finding> compressed_models(const AppRuleInput& input) {
  std::vector<Finding> findings;
  for (const AppFile& file : input.files) {
    if (!is_mapped_model(input, file)) continue;
    const std::optional<BundleConfig>& config = input.app.bundle_config;
    // A bundle's own compression says nothing. Asset packs are stored, or unpacked on arrival.
    const bool is_compressed = config ? file.module->kind != ModuleKind::asset_pack &&
                                            !is_stored_in_apks(*config, std::string(file.name()))
                                      : file.module->is_apk && file.entry->is_compressed;
    if (!is_compressed) continue;
    const std::string_view name = base_name(file.entry->path);
    const size_t dot = name.rfind('.');
    const std::string ending = gradle_string(dot == std::string_view::npos ? name : name.substr(dot));
    const std::string snippet = fmt::format("android {{ androidResources {{ noCompress += {} }} }}", ending);
    findings.push_back(
        {.rule = "compressed-model",
         .severity = Severity::warning,
         .path = file.entry->path,
         .message = "It is compressed, so openFd() fails on it and it cannot be mapped",
         .fix = "Unless the app copies it out first, store it: " + snippet,
         .evidence = {config ? "no uncompressed_glob in BundleConfig.pb matches it"
                             : fmt::format(
                                   "{} bytes are deflated to {}; storing them does not add to the download",
                                   with_commas(file.entry->bytes), with_commas(file.entry->stored_bytes))},
         .snippet = snippet,
         .snippet_place = gradle_file});
  }
  return findings;
}

}  // namespace tare
