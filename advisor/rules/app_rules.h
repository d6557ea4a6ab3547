// The findings about one app as it is packed. docs/findings.md lists their ids.
#pragma once

#include <functional>
#include <vector>

#include "advisor/rules/review.h"
#include "analyzer/elf/image.h"
#include "analyzer/package/app.h"
#include "analyzer/support/text.h"

namespace tare {

struct AppFile {
  size_t index = 0;  // into Inventory::entries
  const Entry* entry = nullptr;
  const Module* module = nullptr;

  std::string_view name() const;  // inside its module
};

struct AppLibrary : AppFile {
  const Library* library = nullptr;

  const Image& image() const { return *library->image; }
  // Whether Android's loader gets it: it lies in an ABI's folder, and is built for that ABI and for Android.
  bool is_loaded() const;
  bool is_shared_cxx_runtime() const;
  // Of a fault that stops it from loading. An app may never load a library of another kind on that device.
  Severity severity_if_unloadable() const {
    return library->app && library->runtime ? Severity::error : Severity::warning;
  }
};

struct AppRuleInput {
  const Inventory& inventory;
  const App& app;
  const ReviewOptions& options;
  Workers& workers;
  std::optional<int> min_sdk;
  std::vector<AppFile> files;         // of all modules, but for the APKs that only older devices get
  std::vector<AppLibrary> libraries;  // those of the files that were read as one, by ABI
};

// Whether it installs, and its libraries load: install_rules.cpp, linker_rules.cpp.
std::vector<Finding> uninstallable_packing(const AppRuleInput& input);
std::vector<Finding> unloadable_libraries(const AppRuleInput& input);
std::vector<Finding> desktop_libraries(const AppRuleInput& input);
std::vector<Finding> shrunk_jni_classes(const AppRuleInput& input);

// weight_rules.cpp
std::vector<Finding> missing_weights(const AppRuleInput& input);
std::vector<Finding> wasteful_models(const Inventory& inventory);

// What else will or may break: loading_rules.cpp, play_rules.cpp.
std::vector<Finding> page_size_16k(const AppRuleInput& input);
std::vector<Finding> too_new_relocations(const AppRuleInput& input);
std::vector<Finding> placeholder_files(const AppRuleInput& input);
std::vector<Finding> compressed_models(const AppRuleInput& input);
std::vector<Finding> play_size_limits(const AppRuleInput& input);

// abi_rules.cpp
std::vector<Finding> wrong_abi_libraries(const AppRuleInput& input);
std::vector<Finding> missing_abi_libraries(const AppRuleInput& input);
std::vector<Finding> missing_64_bit(const AppRuleInput& input);
std::vector<Finding> extra_abis(const AppRuleInput& input);

// Files that need not ship: stray_file_rules.cpp.
std::vector<Finding> desktop_natives(const AppRuleInput& input);
std::vector<Finding> duplicate_files(const AppRuleInput& input);
std::vector<Finding> duplicate_runtimes(const AppRuleInput& input);
std::vector<Finding> runtime_without_model(const AppRuleInput& input);

// What a library could shed when linked: link_rules.cpp, cxx_runtime_rule.cpp, export_rules.cpp.
std::vector<Finding> unstripped_libraries(const AppRuleInput& input);
std::vector<Finding> unpacked_relocations(const AppRuleInput& input);
std::vector<Finding> static_cxx_runtimes(const AppRuleInput& input);
std::vector<Finding> needless_exports(const AppRuleInput& input);

// The rest is shared by the rules.

// Runs a rule that gives at most one finding for a library, and fills in that finding's path and ABI.
std::vector<Finding> for_each_library(const AppRuleInput& input,
                                      const std::function<std::optional<Finding>(const AppLibrary&)>& rule);

Claim whole_file(const Inventory& inventory, size_t entry);

// The library's own, or else a new one.
std::shared_ptr<const Program> program_of(const AppLibrary& each, Workers& workers);

// Of these atoms, what is loaded: stripping is a finding of its own.
Claim claim_on_atoms(const AppLibrary& each, const Program& program, const std::vector<uint32_t>& atoms,
                     Workers& workers);

// About what these parts of a file add to its download size.
uint64_t download_of(const std::vector<Bytes>& parts, Workers& workers);

// Waste is a warning from 100 KB on.
Severity severity_of_waste(uint64_t bytes);

// A string literal of Kotlin.
std::string gradle_string(std::string_view text);

// Leaves the first lines of evidence, and says how many more there were.
void shorten(std::vector<std::string>& evidence);

inline std::string zipalign_command(const Module& apk) {
  return "zipalign -P 16 -f 4 " + shell_path(apk.path) + " aligned.apk";
}

}  // namespace tare
