#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/needs.h"
#include "advisor/needs/signs.h"
#include "advisor/rules/app_rules.h"
#include "analyzer/package/file_type.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// Empty for anything that Android can use.
std::string_view foreign_system(const Entry& entry) {
  if (entry.type == "windows-binary") return "Windows";
  if (entry.type == "apple-binary") return "macOS or iOS";
  if (entry.type == linux_binary) return "desktop Linux";
  return entry.type == "static-library" ? "a linker" : "";
}

// The folder that is named after a desktop system, as JavaCPP and JNA do it, or else the file alone.
std::string pattern_for(std::string_view name) {
  size_t end = 0;
  for (const std::string_view part : split(name.substr(0, name.rfind('/') + 1), '/')) {
    end += part.size() + 1;
    if (part.find("ndroid") != std::string_view::npos) break;
    for (const std::string_view system :
         {"windows-", "win32-", "linux-", "macosx-", "darwin", "osx-", "ios-"}) {
      if (part.starts_with(system)) return std::string(name.substr(0, end)) + "**";
    }
  }
  return std::string(name);
}

// Where Gradle's patterns find it: a bundle keeps Java resources under root/, and an AAR in its JARs.
std::string_view packaged_name(const AppFile& file, const Entry& entry) {
  if (&entry != file.entry) return std::string_view(entry.path).substr(file.entry->path.size() + 2);
  return file.name().starts_with("root/") && !file.module->is_apk ? file.name().substr(5) : file.name();
}

std::string exclusions(std::string_view block, const std::set<std::string>& patterns) {
  std::vector<std::string> words;
  words.reserve(patterns.size());
  for (const std::string& pattern : patterns) words.push_back(gradle_string(pattern));
  return fmt::format("android {{ packaging {{ {} {{ excludes += listOf({}) }} }} }}", block,
                     join(words, ", "));
}

// One picture under two densities is drawn at two sizes, so neither can stand for the other.
std::string_view density_folder(const Entry& entry) {
  const std::vector<std::string_view> parts = split(entry.path, '/');
  if (entry.category != Category::resources || parts.size() < 2) return {};
  for (const std::string_view qualifier : split(parts[parts.size() - 2], '-')) {
    if (qualifier.ends_with("dpi") && qualifier != "mdpi") return qualifier;
  }
  return {};
}

bool share_an_op(const Instance& first, const Instance& second) {
  std::set<OpId> ops;
  for (const Registration& each : first.registrations) ops.insert(each.op);
  return std::ranges::any_of(second.registrations,
                             [&](const Registration& each) { return ops.contains(each.op); });
}

bool links(const AppLibrary& user, const AppLibrary& used) {
  return std::ranges::count(user.image().needed, base_name(used.entry->path)) != 0;
}

// A library of kernels that links the runtime is no copy of it, and nor are compiled models.
bool are_copies(const AppLibrary& a, const AppLibrary& b) {
  const std::optional<Instance>& first = a.library->runtime;
  const std::optional<Instance>& second = b.library->runtime;
  return first && second && first->definition == second->definition && need_rules(*first).has_op_list &&
         a.is_loaded() && b.is_loaded() && a.entry->abi == b.entry->abi && !links(a, b) && !links(b, a) &&
         share_an_op(*first, *second);
}

}  // namespace

// Assets are left alone: an app may ship a program there for an emulator, or for the user's computer.
std::vector<Finding> desktop_natives(const AppRuleInput& input) {
  if (input.app.kind == AppKind::files) return {};
  const std::vector<Entry>& entries = input.inventory.entries;
  Finding finding{.rule = "desktop-natives", .severity = Severity::warning, .path = input.app.path};
  std::vector<size_t> strays;
  std::map<std::string_view, std::set<std::string>> patterns;
  for (const AppFile& file : input.files) {
    const Category category = file.entry->category;
    if (category != Category::other && category != Category::native && category != Category::code) continue;
    size_t end = file.index + 1;
    while (category == Category::code && end < entries.size() && entries[end].depth > file.entry->depth)
      ++end;
    for (size_t i = file.index; i < end; ++i) {
      // In an ABI's folder it stands where the Android build should: see desktop_libraries().
      if (entries[i].type == linux_binary && category == Category::native && !entries[i].abi.empty())
        continue;
      // An AAR may offer static libraries to an app's native build.
      if (foreign_system(entries[i]).empty() ||
          (input.app.kind == AppKind::aar && entries[i].type == "static-library"))
        continue;
      strays.push_back(i);
      std::string name = pattern_for(packaged_name(file, entries[i]));
      if (name.starts_with("jni/")) name.replace(0, 3, "lib");
      patterns[name.ends_with(".so") && category == Category::native ? "jniLibs" : "resources"].insert(name);
    }
  }
  if (strays.empty()) return {};
  std::ranges::stable_sort(strays, std::greater(), [&](size_t i) { return entries[i].bytes; });
  std::set<std::string_view> systems;
  for (const size_t i : strays) {
    systems.insert(foreign_system(entries[i]));
    finding.claims.push_back(whole_file(input.inventory, i));
    finding.evidence.push_back(fmt::format("{}: {}, for {}", entries[i].path, human_size(entries[i].bytes),
                                           foreign_system(entries[i])));
  }
  shorten(finding.evidence);
  std::vector<std::string> lines;
  lines.reserve(patterns.size());
  for (const auto& [block, names] : patterns) lines.push_back(exclusions(block, names));
  finding.message = fmt::format("Android cannot load {}, built for {}",
                                count_of(strays.size(), "native file"), join(systems, ", "));
  finding.fix =
      "Depend on the android-* classifiers, not on a -platform artifact that brings every system's. Or "
      "exclude the files.";
  finding.snippet = join(lines, "\n");
  finding.snippet_place = gradle_file;
  return {finding};
}

// Only copies that one device gets together count. A module that comes later must bring its own.
std::vector<Finding> duplicate_files(const AppRuleInput& input) {
  constexpr uint64_t smallest_file = 1024;
  constexpr uint64_t worth_telling = 8192;
  if (input.app.kind == AppKind::files) return {};
  const std::vector<Entry>& entries = input.inventory.entries;
  std::set<std::vector<size_t>> groups;
  for (const DeviceShare& share : input.app.abis) {
    std::map<std::tuple<uint64_t, uint64_t, std::string_view>, std::vector<size_t>> by_content;
    for (const size_t i : share.entries) {
      const Category category = entries[i].category;
      if (entries[i].hash && entries[i].bytes >= smallest_file && category != Category::signature &&
          category != Category::manifest)
        by_content[{entries[i].bytes, *entries[i].hash, density_folder(entries[i])}].push_back(i);
    }
    for (auto& [content, copies] : by_content) {
      if (copies.size() > 1) groups.insert(std::move(copies));
    }
  }
  std::vector<std::vector<size_t>> sorted(groups.begin(), groups.end());
  std::ranges::stable_sort(sorted, std::greater(), [&](const auto& copies) {
    return entries[copies[0]].bytes * (copies.size() - 1);
  });

  Finding finding{.rule = "duplicate-files", .path = input.app.path};
  std::set<size_t> repeats;
  uint64_t bytes = 0;
  for (const std::vector<size_t>& copies : sorted) {
    std::vector<std::string> paths;
    for (const size_t i : copies) {
      paths.push_back(entries[i].path);
      if (i == copies.front() || !repeats.insert(i).second) continue;
      finding.claims.push_back(whole_file(input.inventory, i));
      bytes += entries[i].bytes;
    }
    finding.evidence.push_back(
        fmt::format("{} each: {}", human_size(entries[copies[0]].bytes), join_some(paths, 4)));
  }
  if (bytes < worth_telling) return {};
  shorten(finding.evidence);
  finding.severity = severity_of_waste(bytes);
  finding.message = fmt::format("It has {}: {} is the same as {}", count_of(repeats.size(), "repeated file"),
                                entries[sorted.front()[1]].path, entries[sorted.front()[0]].path);
  finding.fix =
      "Keep one of each and point the code at it. A resource can stay as an alias: "
      "<item type=\"drawable\" name=\"copy\">@drawable/original</item>";
  return {finding};
}

// The largest copy is taken to stay, unless a smaller one cannot go.
std::vector<Finding> duplicate_runtimes(const AppRuleInput& input) {
  if (input.app.kind == AppKind::files) return {};
  const auto rank = [](const AppLibrary& each) {
    return std::tuple(each.library->runtime->embedded, each.library->bytes, each.index);
  };
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    const AppLibrary* staying = &each;
    for (const AppLibrary& other : input.libraries) {
      if (are_copies(each, other) && rank(other) > rank(*staying)) staying = &other;
    }
    if (staying == &each) return std::nullopt;
    const Instance& runtime = *each.library->runtime;
    Finding finding{
        .rule = "duplicate-runtime",
        .severity = Severity::warning,
        .message = fmt::format("It holds a second copy of {}, beside {}", runtime.definition->name,
                               base_name(staying->entry->path)),
        .fix =
            "Find what brings in each with ./gradlew :app:dependencies, and move its users to one runtime. "
            "Leaving out the file alone breaks the code that loads it.",
        .is_conditional = true};
    for (const AppLibrary* copy : {&each, staying}) {
      const Instance& held = *copy->library->runtime;
      finding.evidence.push_back(
          fmt::format("{}: version {}, {}, {}", copy->entry->path, held.version.value_or("unknown"),
                      count_of(held.registrations.size(), "kernel"), human_size(copy->library->bytes)));
    }
    if (!runtime.embedded) finding.claims = {whole_file(input.inventory, each.index)};
    return finding;
  });
}

std::vector<Finding> runtime_without_model(const AppRuleInput& input) {
  if (!input.app.is_whole()) return {};
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    const std::optional<Instance>& runtime = each.library->runtime;
    if (!runtime || each.library->is_stray() || !need_rules(*runtime).has_op_list)
      return std::nullopt;  // the library may be the model
    const Needs needs = find_needs(input.inventory, *each.library);
    if (needs.known || !needs.unreadable.empty()) return std::nullopt;
    Finding finding{
        .rule = "runtime-without-model",
        .message = std::string(needs.models.empty() ? "No model" : "No model of the app's own") +
                   " for this runtime was found, so no op is called unused",
        .fix =
            "Pass the models that the app downloads or decrypts with --model, or their ops with --ops. "
            "If it runs none, remove the dependency.",
        .evidence = {fmt::format("it holds {} {}", runtime->definition->name,
                                 runtime->version.value_or("of an unknown version")),
                     fmt::format("none of the app's {} is a model for it",
                                 count_of(input.files.size(), "file"))},
        .is_conditional = true};
    const std::vector<Sign> signs = find_signs(input.inventory, *runtime->definition, each.library, needs);
    if (!needs.models.empty()) finding.evidence.pop_back();
    for (const Sign& sign : signs) finding.evidence.push_back(sign.path + ": " + sign.evidence);
    // With a sign of use, to remove it is no saving to hold out.
    if (!runtime->embedded && signs.empty()) finding.claims = {whole_file(input.inventory, each.index)};
    return finding;
  });
}

}  // namespace tare
