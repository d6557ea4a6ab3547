#include <fmt/core.h>

#include <algorithm>

#include "advisor/rules/app_rules.h"
#include "advisor/savings/relocation_tables.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// .gnu_debugdata is left: it is small, and put there so that crash reports have names.
std::optional<Claim::Part> strippable_part(const Section& section) {
  if (section.memory_size != 0 || section.file_size == 0) return std::nullopt;
  if (section.name == ".symtab" || section.name == ".strtab") return Claim::Part::symbols;
  if (section.name.starts_with(".debug_") || section.name.starts_with(".zdebug_"))
    return Claim::Part::debug_information;
  return std::nullopt;
}

std::string how_to_strip(const App& app) {
  if (app.kind == AppKind::aar || app.kind == AppKind::files)
    return "Ship a stripped copy, and keep this one for crash reports. An app's Gradle build strips it only "
           "if it finds an NDK.";
  return "Install the NDK that android.ndkVersion names, since Gradle skips stripping without it, and take "
         "the library out of keepDebugSymbols or doNotStrip. ndk.debugSymbolLevel gives Play the symbols "
         "instead.";
}

}  // namespace

std::vector<Finding> unstripped_libraries(const AppRuleInput& input) {
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    if (each.library->is_stray()) return std::nullopt;
    // An object file needs its symbols, and a file of debug information has no code.
    const Image& image = each.image();
    const auto has_code = [](const Section& section) {
      return section.holds_code() && section.file_size != 0;
    };
    if (image.is_object || std::ranges::none_of(image.sections, has_code)) return std::nullopt;

    Finding finding{.rule = "unstripped-library", .fix = how_to_strip(input.app)};
    uint64_t total = 0;
    std::vector<std::string> kinds;
    for (const Claim::Part part : {Claim::Part::debug_information, Claim::Part::symbols}) {
      Claim claim{each.index, part};
      std::vector<Bytes> sections;
      for (const Section& section : image.sections) {
        if (strippable_part(section) != part) continue;
        sections.push_back(image.bytes_of(section));
        claim.bytes += section.file_size;
        finding.evidence.push_back(fmt::format("{}: {} bytes", section.name, with_commas(section.file_size)));
      }
      if (claim.bytes == 0) continue;
      claim.download_bytes = download_of(sections, input.workers);
      finding.claims.push_back(claim);
      total += claim.bytes;
      kinds.emplace_back(part == Claim::Part::symbols ? "symbols" : "debug information");
    }
    if (total == 0) return std::nullopt;
    finding.severity = severity_of_waste(total);
    finding.message = fmt::format("It is not stripped: {} of its {} is {}", human_size(total),
                                  human_size(each.library->bytes), join(kinds, " and "));
    finding.snippet_place = "a terminal, in the library's folder";
    finding.snippet =
        "llvm-strip --strip-unneeded " + shell_path("./" + std::string(base_name(each.entry->path)));
    return finding;
  });
}

std::vector<Finding> unpacked_relocations(const AppRuleInput& input) {
  constexpr uint64_t worth_telling = 16'000;
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    if (!input.min_sdk || !each.is_loaded() || each.is_shared_cxx_runtime()) return std::nullopt;
    const std::optional<Repacking> repacking = repack_relocations(each.image(), *input.min_sdk);
    if (!repacking || repacking->table.size() < repacking->packed.size() + worth_telling) return std::nullopt;
    const uint64_t saved = repacking->table.size() - repacking->packed.size();
    const uint64_t before = download_of({repacking->table}, input.workers);
    const uint64_t after = download_of({repacking->packed, repacking->moved_addends}, input.workers);
    const std::string flag = packing_flag(*input.min_sdk);
    return Finding{
        .rule = "unpacked-relocations",
        .severity = severity_of_waste(saved),
        .message = fmt::format("Its relocations take {}, and would pack into {}",
                               human_size(repacking->table.size()), human_size(repacking->packed.size())),
        .fix = fmt::format("If you build it, link it with {}. That is safe at minSdk {}; check it again if "
                           "minSdk is lowered.",
                           flag, *input.min_sdk),
        .evidence = {fmt::format("{} in a plain table of {} bytes", count_of(repacking->count, "relocation"),
                                 with_commas(repacking->table.size())),
                     fmt::format("minSdk is {}", *input.min_sdk)},
        .snippet = flag,
        .claims = {{each.index, Claim::Part::relocations, saved, before - std::min(before, after)}},
        .is_conditional = true,
        .snippet_place = linker_flags};
  });
}

}  // namespace tare
