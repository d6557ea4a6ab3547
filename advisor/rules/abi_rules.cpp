#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "advisor/rules/app_rules.h"
#include "analyzer/package/file_type.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// Qt and others put the ABI in each library's name.
std::string name_without_abi(std::string_view path) {
  std::string name(base_name(path));
  for (const std::string_view word :
       {"arm64-v8a", "arm64_v8a", "armeabi-v7a", "armeabi_v7a", "armeabi", "x86_64", "x86-64", "aarch64",
        "arm64", "armv7a", "armv7", "armv8", "arm32", "x86", "x64", "i686", "i386", "arm"}) {
    if (const size_t at = name.rfind(word); at != std::string::npos) return name.erase(at, word.size());
  }
  return name;
}

// A processor's firmware, such as a DSP's, lies in the folder of the one ABI that has that processor.
bool is_for_another_processor(const AppRuleInput& input, const AppFile& file) {
  const auto found = std::ranges::find(input.libraries, file.index, &AppLibrary::index);
  return found != input.libraries.end() && found->image().cpu == Cpu::other &&
         found->library->abi != file.entry->abi;
}

std::set<std::string> abis_of(const App& app) {
  std::set<std::string> abis;
  for (const DeviceShare& share : app.abis) {
    if (!share.abi.empty()) abis.insert(share.abi);
  }
  return abis;
}

bool is_obsolete(std::string_view abi) {
  return abi == "armeabi" || abi.starts_with("mips");
}

// Play wants the 64-bit libraries of each processor that an app has 32-bit ones for.
bool can_drop(const std::string& abi, const std::set<std::string>& others) {
  if (abi == "arm64-v8a" || (abi == "x86_64" && others.contains("x86"))) return false;
  return !std::ranges::all_of(others, is_obsolete);
}

std::string abi_list(const std::set<std::string>& abis) {
  std::vector<std::string> words;
  for (const std::string& abi : abis) {
    if (!is_obsolete(abi)) words.push_back('"' + abi + '"');
  }
  return join(words, ", ");
}

}  // namespace

std::vector<Finding> wrong_abi_libraries(const AppRuleInput& input) {
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    const std::string& folder = each.entry->abi;
    const std::string& built_for = each.library->abi;
    if (folder.empty() || folder == built_for || each.image().cpu == Cpu::other ||
        each.entry->type == linux_binary || (folder == "armeabi" && each.image().cpu == Cpu::arm))
      return std::nullopt;
    return Finding{
        .rule = "wrong-abi-library",
        .severity = each.severity_if_unloadable(),
        .message = fmt::format("It is built for {}, so a process of {} cannot load it", built_for, folder),
        .fix = fmt::format("Put the {} build in jniLibs/{}/, and this one in jniLibs/{}/.", folder, folder,
                           built_for),
        .evidence = {fmt::format("its ELF header says {}", built_for)},
        .may_break = true};
  });
}

// Android installs the folder of one ABI, and never looks in the others.
std::vector<Finding> missing_abi_libraries(const AppRuleInput& input) {
  if (input.app.kind == AppKind::files) return {};
  const std::set<std::string> abis = abis_of(input.app);
  std::map<std::string, std::map<std::string, std::string_view>> by_name;  // then by ABI
  for (const AppFile& file : input.files) {
    const Entry& entry = *file.entry;
    if (!entry.abi.empty() && entry.type == "elf" && !is_for_another_processor(input, file))
      by_name[name_without_abi(entry.path)][entry.abi] = base_name(entry.path);
  }
  std::vector<Finding> findings;
  for (const std::string& abi : abis) {
    Finding finding{.rule = "missing-abi-library",
                    .severity = Severity::warning,
                    .path = input.app.path,
                    .abi = abi,
                    .may_break = true};
    std::vector<std::string> names;
    for (const auto& [name, files] : by_name) {
      if (files.contains(abi)) continue;
      std::vector<std::string> others;
      for (const auto& [other, file] : files) others.push_back(other);
      names.emplace_back(files.begin()->second);
      finding.evidence.push_back(fmt::format("{} is there for {}", names.back(), join(others, ", ")));
    }
    if (names.empty()) continue;
    shorten(finding.evidence);
    std::set<std::string> rest = abis;
    rest.erase(abi);
    finding.message = fmt::format("{} lacks {}: loading {} there throws UnsatisfiedLinkError", abi,
                                  join_some(names, 2), names.size() == 1 ? "it" : "one");
    finding.fix = fmt::format("Add the {} build, unless the app never loads it there.", abi);
    if (can_drop(abi, rest)) {
      finding.fix += " Or drop that ABI with abiFilters.";
      finding.snippet_place = gradle_file;
      finding.snippet =
          fmt::format("android {{ defaultConfig {{ ndk {{ abiFilters += listOf({}) }} }} }}", abi_list(rest));
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

// An APK or a set of splits may be just one of several, each for its own ABI.
std::vector<Finding> missing_64_bit(const AppRuleInput& input) {
  const std::set<std::string> abis = abis_of(input.app);
  const bool has_32_bit_arm = abis.contains("armeabi-v7a") || abis.contains("armeabi");
  const bool is_all = input.app.kind == AppKind::aab || (input.app.kind == AppKind::apk && abis.size() > 1);
  if (!is_all || !has_32_bit_arm || abis.contains("arm64-v8a")) return {};
  return {{.rule = "missing-64-bit",
           .severity = Severity::warning,
           .path = input.app.path,
           .message =
               "It has 32-bit ARM libraries but no arm64-v8a ones, which Play requires and newer phones need",
           .fix = "Build each library for arm64-v8a too, and add that ABI to abiFilters.",
           .evidence = {"its ABIs are " + join(abis, ", ")}}};
}

std::vector<Finding> extra_abis(const AppRuleInput& input) {
  const std::set<std::string> abis = abis_of(input.app);
  if (input.app.kind != AppKind::apk || abis.size() < 2) return {};
  const std::string main =
      abis.contains("armeabi-v7a") && !abis.contains("arm64-v8a") ? "armeabi-v7a" : *abis.begin();
  Finding finding{.rule = "extra-abis", .path = input.app.path};
  std::map<std::string_view, Claim> by_abi;
  uint64_t download = 0;
  for (const AppFile& file : input.files) {
    const Entry& entry = *file.entry;
    if (entry.abi.empty()) continue;
    by_abi[entry.abi].bytes += entry.bytes;
    by_abi[entry.abi].download_bytes += entry.share_of_download;
    if (entry.abi == main) continue;
    finding.claims.push_back({file.index, Claim::Part::file, entry.bytes, entry.share_of_download});
    download += entry.share_of_download;
  }
  for (const auto& [abi, sum] : by_abi) {
    finding.evidence.push_back(fmt::format("{}: {} ({} to download){}", abi, human_size(sum.bytes),
                                           human_size(sum.download_bytes),
                                           is_obsolete(abi) ? "; the NDK dropped this ABI in r17" : ""));
  }
  finding.severity = severity_of_waste(download);
  finding.message = fmt::format("Each device downloads the libraries of {} ABIs, and uses one", abis.size());
  finding.fix =
      "Publish an app bundle, or one APK for each ABI with splits.abi. The saving is that on " + main + ".";
  finding.snippet_place = gradle_file;
  if (!abi_list(abis).empty())
    finding.snippet = fmt::format(
        "android {{ splits {{ abi {{ isEnable = true; reset(); include({}) }} }} }}", abi_list(abis));
  return {finding};
}

}  // namespace tare
