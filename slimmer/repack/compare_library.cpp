#include "slimmer/repack/compare_library.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "advisor/loading/load_faults.h"
#include "advisor/needs/neighbours.h"
#include "advisor/rules/page_size.h"
#include "advisor/savings/relocation_tables.h"
#include "analyzer/package/entry_facts.h"
#include "analyzer/package/unpack_budget.h"
#include "analyzer/support/text.h"
#include "slimmer/lost_exports.h"

namespace tare {
namespace {

std::vector<LoadFault> load_faults_in(const Inventory& inventory, const Library& library) {
  const Input& input = inventory.inputs[library.input];
  AppProcess process{neighbours_of(inventory, library), input.min_sdk, input.target_sdk};
  process.libraries.push_back(&library);
  for (const Entry& entry : inventory.entries) {
    if (const Manifest* manifest = fact_of(entry, &EntryFacts::manifest))
      process.device_libraries.insert(manifest->native_libraries.begin(), manifest->native_libraries.end());
  }
  return find_load_faults(library, process);
}

std::optional<std::string> new_load_fault(const Repacked& package, const Library& old, const Library& slim) {
  const std::vector<LoadFault> earlier = load_faults_in(package.before, old);
  for (const LoadFault& fault : load_faults_in(package.after, slim)) {
    const auto same = std::ranges::find(earlier, fault.kind, &LoadFault::kind);
    if (same == earlier.end() || fault.first_sdk > same->first_sdk) return "it " + fault.cause;
    for (const std::string& line : fault.evidence) {
      if (fault.first_sdk == 0 && std::ranges::count(same->evidence, line) == 0) return line;
    }
  }
  return std::nullopt;
}

int first_sdk_to_load(const Library& library) {
  return newest_packed_format(*library.image).value_or(TableFormat()).first_sdk;
}

// Only what did not hold for the original too.
std::optional<std::string> why_unloadable(const Inventory& after, const Library& old, const Library& slim) {
  if (slim.abi != old.abi) return "is built for " + slim.abi;
  if (old.image->is_loadable && !slim.image->is_loadable)
    return "is damaged: " + join(slim.image->damage, "; ");
  if (!old.android) return std::nullopt;
  if (!slim.android) return "was not built for Android, and will not load on a device: build it with the NDK";
  if (const auto fault = large_page_fault(*slim.image); fault && !large_page_fault(*old.image))
    return "will not load on a device with 16 KB pages: " + *fault;
  const std::optional<int> min_sdk = after.inputs[slim.input].min_sdk;
  if (min_sdk && first_sdk_to_load(slim) > std::max(*min_sdk, first_sdk_to_load(old))) {
    return fmt::format("has relocations that need API {}, and minSdk is {}: link it with {}",
                       first_sdk_to_load(slim), *min_sdk, packing_flag(*min_sdk));
  }
  return std::nullopt;
}

// A caller that finds a function by name has that name in its code or data. Returns "<name>, which <file>
// names". A file too large to unpack may name any.
std::optional<std::string> find_lookup(const Repacked& package, const Library& slim,
                                       const std::vector<std::string>& names) {
  std::set<std::string_view> no_callers;
  for (const Library& other : package.after.libraries) {
    if (other.abi != slim.abi || other.path == slim.path) no_callers.insert(other.path);
  }
  const std::vector<ZipEntry>& entries = package.original.entries;
  const auto fits = share_budget(entries, unpack_budget(package.original.file.bytes.size(), package.limits));
  for (size_t i = 0; i < entries.size(); ++i) {
    if (no_callers.contains(entries[i].name) || base_name(entries[i].name) == base_name(slim.path)) continue;
    if (!fits[i]) return fmt::format("{}, which {} may name", names.front(), entries[i].name);
    const Blob content = unpack(package.original, entries[i]);
    for (const std::string& name : names) {
      if (as_text(content.bytes).find(name) != std::string_view::npos)
        return fmt::format("{}, which {} names", name, entries[i].name);
    }
  }
  return std::nullopt;
}

void compare_exports(const Repacked& package, const Library& old, const Library& slim, RepackFaults& faults) {
  const LostExports lost = lost_exports(old, slim, neighbours_of(package.after, slim));
  const auto describe = [&](const std::vector<std::string>& names, std::string_view use) {
    return fmt::format("{} no longer exports {}, which {}", slim.path, join_some(names, 3), use);
  };
  if (!lost.imported.empty()) faults.fatal.push_back(describe(lost.imported, "another library imports"));
  if (!lost.jni.empty()) faults.fatal.push_back(describe(lost.jni, "Java code calls"));
  if (lost.api.empty()) return;
  if (!lost.keeps_api) {
    faults.fatal.push_back(describe(lost.api, "leaves nothing of its API"));
  } else if (package.after.inputs[slim.input].kind == InputKind::aar) {
    faults.fatal.push_back(describe(lost.api, "the apps that use this AAR may call"));
  } else if (const auto lookup = find_lookup(package, slim, lost.api)) {
    faults.fatal.push_back(fmt::format("{} no longer exports {}", slim.path, *lookup));
  } else {
    faults.doubtful.push_back(describe(lost.api, "no other file in the package names"));
  }
}

}  // namespace

void compare_library(const Repacked& package, const Library& old, RepackFaults& faults) {
  const auto slim = std::ranges::find(package.after.libraries, old.path, &Library::path);
  if (slim == package.after.libraries.end()) {
    faults.fatal.push_back(fmt::format("the replacement for {} is not a readable native library", old.path));
    return;
  }
  if (const auto reason = why_unloadable(package.after, old, *slim))
    faults.fatal.push_back(fmt::format("the replacement for {} {}", old.path, *reason));
  if (slim->abi != old.abi) return;
  compare_exports(package, old, *slim, faults);
  if (const auto fault =
          old.is_for_desktop || slim->is_for_desktop ? std::nullopt : new_load_fault(package, old, *slim))
    faults.fatal.push_back(fmt::format("{} would not load: {}", old.path, *fault));
}

}  // namespace tare
