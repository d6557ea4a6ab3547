// Android loads a library with all that it needs, and binds each symbol that a relocation names to the first
// of that group which has it, in the right version. Whatever else the process has loaded does not count. The
// group starts from the library that the app asked for, so one that another needs also sees that one's group.
#include "advisor/loading/load_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/loading/android_system.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/elf/image.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

using FaultKind = LoadFault::Kind;

constexpr int first_sdk_with_versions = 23;  // and with GNU hashes, exact paths and no text relocations
constexpr int first_sdk_with_namespaces = 24;
constexpr int first_sdk_with_declared_libraries = 31;

struct LoadGroup {
  std::vector<const Library*> libraries;
  std::vector<const SystemLibrary*> system;
  bool is_known = true;  // false if it has a library whose exports are not
};

// A program under a library's name is run, and the system's own libraries are open to it.
bool is_program(const Image& image) {
  return image.soname.empty() && image.entry_point != 0 &&
         std::ranges::count(image.sections, ".interp", &Section::name) != 0;
}

SymbolVersion version_of(const Image& image, const Symbol& symbol) {
  const auto found = image.versions.find(symbol.version);
  return symbol.version < 2 || found == image.versions.end() ? SymbolVersion() : found->second;
}

class LoadChecker {
 public:
  LoadChecker(const Library& library, const AppProcess& process)
      : library_(library), image_(*library.image), process_(process) {}

  std::vector<LoadFault> check() && {
    check_headers();
    for (const std::string_view name : image_.needed) check_needed(name);
    check_imports();
    std::vector<LoadFault> faults;
    faults.reserve(faults_.size());
    for (auto& [kind, fault] : faults_) faults.push_back(std::move(fault));
    return faults;
  }

 private:
  bool targets(int sdk) const { return process_.target_sdk.value_or(sdk) >= sdk; }

  // The first certain one gives the cause and the fix.
  void add(FaultKind kind, bool is_certain, std::string cause, std::string fix) {
    const auto [found, is_new] = faults_.try_emplace(kind, LoadFault{kind, is_certain, cause, fix});
    LoadFault& fault = found->second;
    fault.evidence.push_back("it " + cause);
    if (is_certain && !fault.is_certain)
      fault = {kind, true, std::move(cause), std::move(fix), fault.evidence};
  }

  void need_sdk(int sdk, const std::string& what) {
    constexpr int oldest_known = 21;
    if (!process_.min_sdk || sdk <= std::max(*process_.min_sdk, oldest_known)) return;
    LoadFault& fault =
        faults_.try_emplace(FaultKind::newer_android, LoadFault{FaultKind::newer_android}).first->second;
    fault.evidence.push_back(fmt::format("{}: API {}", what, sdk));
    if (sdk <= fault.first_sdk) return;
    fault.first_sdk = sdk;
    fault.cause =
        fmt::format("needs {}, which came with API {}, and minSdk is {}", what, sdk, *process_.min_sdk);
    fault.fix = fmt::format("Raise minSdk to {0}, use a build for API {1}, or load it only from API {0} on.",
                            sdk, *process_.min_sdk);
  }

  void check_headers() {
    const auto refuse = [&](const char* cause, const char* fix) {
      add(FaultKind::malformed, true, cause, fix);
    };
    if (image_.has_text_relocations && (image_.pointer_size == 8 || targets(first_sdk_with_versions)))
      refuse("has text relocations", "Compile all its code with -fPIC.");
    if (!image_.has_section_headers && targets(first_sdk_with_namespaces))
      refuse("has no section headers", "Leave out the step that removes them; strip keeps them.");
    constexpr int first_sdk_without_writable_code = 26;
    const auto is_both = [](const Segment& each) { return each.writable && each.executable; };
    if (std::ranges::any_of(image_.segments, is_both) && targets(first_sdk_without_writable_code))
      refuse("has a segment that is both writable and executable", "Link it with a current NDK.");
    if (image_.has_only_gnu_hash) need_sdk(first_sdk_with_versions, "a linker that reads GNU hash tables");
  }

  // By its file's name, or by its soname, under which it is found once the app has loaded it. Of several,
  // one in the same folder comes first.
  const Library* find_own(std::string_view name) const {
    const auto folder_of = [](const Library& each) { return each.path.substr(0, each.path.rfind('/') + 1); };
    const Library* found = nullptr;
    for (const Library* other : process_.libraries) {
      const bool is_it =
          base_name(other->path) == name || (other->image->soname == name && base_name(name) == name);
      if (is_it && (found == nullptr || folder_of(*other) == folder_of(library_))) found = other;
    }
    return found;
  }

  static const SystemLibrary* find_system(std::string_view name) {
    return find_system_library(name.starts_with("/system/lib") ? base_name(name) : name);
  }

  void check_needed(std::string_view name) {
    const auto lack = [&](bool is_certain, std::string_view why, std::string fix) {
      add(FaultKind::missing_library, is_certain, fmt::format("needs {}, {}", name, why), std::move(fix));
    };
    if (const Library* own = find_own(name)) return check_soname(name, *own);
    if (const SystemLibrary* system = find_system(name))
      return need_sdk(system->first_sdk, std::string(name));
    if (process_.device_libraries.contains(name)) return;
    if (name.find_first_of("/\\") != std::string_view::npos) {
      const std::string_view file = name.substr(name.find_last_of("/\\") + 1);
      if (targets(first_sdk_with_versions) || find_own(file) == nullptr)
        lack(true, "a path on the machine that built it",
             fmt::format("Link that library with -Wl,-soname,{}, and then link this one again.", file));
    } else if (is_vendor_library(name)) {
      // A back end that nothing calls directly is tried, and done without.
      const bool is_hidden = targets(first_sdk_with_declared_libraries);
      lack(
          is_hidden && (library_.runtime || has_java_entry(library_)),
          is_hidden ? "a device's own driver, which the manifest does not ask for"
                    : "which only some devices have",
          fmt::format(
              R"(Add <uses-native-library android:name="{}" android:required="false"/> to <application>, and handle a failure to load.)",
              name));
    } else if (process_.other_files.contains(name)) {
      lack(false, "which is in the app, but not among this ABI's libraries",
           fmt::format("Put it in jniLibs/{}/, unless the app loads it first itself.", library_.abi));
    } else {
      lack(targets(first_sdk_with_namespaces), "which is neither in the app nor a public part of Android",
           name == "libc++_shared.so"
               ? "Add the NDK's libc++_shared.so, as -DANDROID_STL=c++_shared does, and check that no "
                 "packaging rule excludes it."
               : "Add the dependency that brings it, and check that no packaging rule excludes it.");
    }
  }

  // The linker looks for the library of a needed version by soname alone.
  void check_soname(std::string_view name, const Library& found) {
    const std::string_view soname = found.image->soname;
    const auto asks_it = [&](const auto& each) { return each.second.library == name; };
    if (soname.empty() || soname == name || std::ranges::none_of(image_.versions, asks_it) ||
        !targets(first_sdk_with_versions))
      return;
    add(FaultKind::symbol_version, true,
        fmt::format("asks {} for symbol versions, and that file calls itself {}", name, soname),
        "Ship the very library that it was linked against, under its own name.");
  }

  LoadGroup group_of(const Library& root) const {
    LoadGroup group{{&root}};
    for (size_t i = 0; i < group.libraries.size(); ++i) {
      for (const std::string_view name : group.libraries[i]->image->needed) {
        if (const Library* own = find_own(name)) {
          if (std::ranges::count(group.libraries, own) == 0) group.libraries.push_back(own);
          group.is_known &= own->image->is_loadable && own->abi == root.abi;
        } else if (const SystemLibrary* system = find_system(name)) {
          group.system.push_back(system);
        } else {
          group.is_known = false;
        }
      }
    }
    return group;
  }

  // One with no version serves any, unless its library defines that version for others.
  bool provides(const Library& other, std::string_view name, std::string_view version) {
    if (!std::ranges::binary_search(other.exports, name)) return false;
    if (version.empty()) return true;
    const Image& image = *other.image;
    const auto [versions, is_new] = exported_versions_.try_emplace(&other);
    for (const Symbol& symbol : is_new ? std::span(image.dynamic_symbols) : std::span<const Symbol>()) {
      if (symbol.exported) versions->second.emplace(symbol.name, version_of(image, symbol).name);
    }
    const auto defines_it = [&](const auto& each) {
      return each.second.name == version && each.second.library.empty();
    };
    return versions->second.contains({name, std::ranges::any_of(image.versions, defines_it) ? version : ""});
  }

  bool resolves(const LoadGroup& group, std::string_view name, std::string_view version) {
    return std::ranges::any_of(group.libraries,
                               [&](const Library* each) { return provides(*each, name, version); }) ||
           std::ranges::any_of(group.system,
                               [&](const SystemLibrary* each) { return each->may_export(name); });
  }

  std::optional<int> first_sdk_of(std::string_view name, std::string_view version) const {
    // On 32-bit ARM, the C library had GCC's unwinder long before it offered one.
    if (image_.cpu == Cpu::arm && version != "LIBC_R" && name.starts_with('_') &&
        name.find("nwind") != std::string_view::npos && !name.starts_with("_Z"))
      return 1;
    const std::optional<SystemSymbol> symbol = find_system_symbol(name);
    return symbol ? std::optional(symbol->first_sdk) : std::nullopt;
  }

  // Nearly every other system library brings it along.
  static bool lacks_math_library(const LoadGroup& group) {
    return group.is_known && !group.system.empty() &&
           std::ranges::all_of(group.system, [](const SystemLibrary* each) {
             return each->symbol_starts.empty() && each != find_system_library("libm.so");
           });
  }

  std::vector<uint32_t> strong_imports() const {
    std::vector<uint32_t> indices;
    for (const Relocation& relocation : image_.relocations) {
      if (relocation.symbol == 0) continue;
      const Symbol& symbol = image_.dynamic_symbols[relocation.symbol];
      if (symbol.imported && !symbol.is_weak) indices.push_back(relocation.symbol);
    }
    return sorted_set(std::move(indices));
  }

  // Those of the libraries that load this one.
  const std::vector<LoadGroup>& outer_groups() {
    if (outer_groups_) return *outer_groups_;
    outer_groups_.emplace();
    for (const Library* other : process_.libraries) {
      LoadGroup group = group_of(*other);
      if (other != &library_ && std::ranges::count(group.libraries, &library_) != 0)
        outer_groups_->push_back(std::move(group));
    }
    return *outer_groups_;
  }

  void check_imports() {
    const LoadGroup own = group_of(library_);
    for (const uint32_t index : strong_imports()) {
      const std::string_view name = image_.dynamic_symbols[index].name;
      const std::string_view version = version_of(image_, image_.dynamic_symbols[index]).name;
      const auto settles_it = [&](const LoadGroup& group) {
        return !group.is_known || resolves(group, name, version);
      };
      std::optional<int> sdk = first_sdk_of(name, version);
      if (lacks_math_library(own) && find_system_symbol(name).value_or(SystemSymbol()).library == "libm.so")
        sdk.reset();
      if (sdk && *sdk <= process_.min_sdk.value_or(*sdk)) continue;
      if (resolves(own, name, version)) continue;
      if (sdk) {
        if (own.is_known || version.starts_with("LIBC")) need_sdk(*sdk, std::string(name));
      } else if (own.is_known && std::ranges::none_of(outer_groups(), settles_it)) {
        report_unresolved(own, name, version);
      }
    }
  }

  void report_unresolved(const LoadGroup& own, std::string_view name, std::string_view version) {
    const auto has_name = [&](const Library* each) {
      return std::ranges::binary_search(each->exports, name);
    };
    if (const auto found = std::ranges::find_if(own.libraries, has_name); found != own.libraries.end()) {
      const Image& image = *(*found)->image;
      const std::string_view offered = version_of(image, *image.find_export(name)).name;
      return add(FaultKind::symbol_version, true,
                 fmt::format("needs {} of version {}, and {} has {}", demangle(name), version,
                             base_name((*found)->path), offered.empty() ? "none" : offered),
                 fmt::format("Two dependencies may each bring their own {}, of which pickFirst keeps one. "
                             "Use versions of them that agree on it.",
                             base_name((*found)->path)));
    }
    const auto other = std::ranges::find_if(process_.libraries, has_name);
    if (other != process_.libraries.end()) {
      // It loads if the app has made that library global.
      return add(FaultKind::missing_symbol, false,
                 fmt::format("imports {} from {}, which it does not link", demangle(name),
                             base_name((*other)->path)),
                 "Link it against that library, with -Wl,--no-undefined.");
    }
    // The version tells of a C library that is newer than the table.
    add(FaultKind::missing_symbol, !version.starts_with("LIBC_"),
        fmt::format("imports {}, which nothing that it links exports", demangle(name)),
        "Link in the code that defines it, with -Wl,--no-undefined; or ship the versions of its libraries "
        "that it was built against.");
  }

  const Library& library_;
  const Image& image_;
  const AppProcess& process_;
  std::map<FaultKind, LoadFault> faults_;
  std::optional<std::vector<LoadGroup>> outer_groups_;
  std::map<const Library*, std::set<std::pair<std::string_view, std::string_view>>> exported_versions_;
};

}  // namespace

std::vector<LoadFault> find_load_faults(const Library& library, const AppProcess& process) {
  if (!library.image->is_loadable || is_program(*library.image)) return {};
  return LoadChecker(library, process).check();
}

bool has_java_entry(const Library& library) {
  return std::ranges::any_of(library.exports, [](std::string_view name) {
    return name.starts_with("Java_") || name == "JNI_OnLoad" || name.ends_with("Activity_onCreate");
  });
}

}  // namespace tare
