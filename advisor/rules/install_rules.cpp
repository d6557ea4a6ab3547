// What Android's installer refuses in an APK. Play packs those of a bundle itself.
#include <fmt/core.h>

#include "advisor/rules/app_rules.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

std::optional<std::string> why_unmappable(const Entry& entry, uint64_t alignment) {
  if (entry.is_compressed) return "it is compressed";
  const uint64_t offset = entry.data_offset.value_or(0);
  if (offset % alignment == 0) return std::nullopt;
  return fmt::format("it is stored at offset {}, which is no multiple of {}", with_commas(offset),
                     with_commas(alignment));
}

}  // namespace

std::vector<Finding> uninstallable_packing(const AppRuleInput& input) {
  constexpr int first_sdk_to_map_table = 30;
  const Manifest& manifest = input.app.manifest;
  std::vector<Finding> findings;
  for (const AppFile& file : input.files) {
    if (!file.module->is_apk) continue;
    const std::string_view name = base_name(file.name());
    const bool is_table = file.name() == "resources.arsc" && manifest.sdk.target >= first_sdk_to_map_table;
    const bool is_library = manifest.extracts_native_libraries == false &&
                            file.entry->category == Category::native && !file.entry->abi.empty() &&
                            name.starts_with("lib") && name.ends_with(".so");
    const auto cause =
        is_table || is_library ? why_unmappable(*file.entry, is_table ? 4 : 4096) : std::nullopt;
    if (!cause) continue;
    findings.push_back(
        {.rule = "uninstallable-packing",
         .severity = Severity::error,
         .path = file.entry->path,
         .message = fmt::format("The app will not install: {}, and Android must map it {}", *cause,
                                is_table ? "from targetSdk 30 on" : "under extractNativeLibs=\"false\""),
         .fix = "Leave out the step that repacks the APK, or store this file uncompressed and run zipalign "
                "before signing.",
         .evidence = {*cause},
         .snippet = zipalign_command(*file.module)});
    if (file.entry->is_compressed) findings.back().snippet.reset();
    if (is_library) findings.back().abi = file.entry->abi;
  }
  return findings;
}

}  // namespace tare
