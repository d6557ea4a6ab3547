#include "slimmer/repack/replacements.h"

#include <algorithm>
#include <set>

#include "analyzer/ml/model_names.h"
#include "analyzer/package/layout.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view models_folder = "models/";

// Relative and sorted. What else a build leaves in its output, such as logs, is passed over.
std::set<std::string> replacement_files(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw Error("{}: not a folder", folder.string());
  std::set<std::string> files;
  for (const auto& child : fs::directory_iterator(folder)) {
    const std::string name = child.path().filename().string();
    if (!child.is_directory() || name.starts_with('.')) continue;
    const bool holds_models = name + "/" == models_folder;
    for (fs::recursive_directory_iterator file(child), end; file != end; ++file) {
      if (!holds_models) file.disable_recursion_pending();
      const std::string relative = file->path().lexically_relative(folder).generic_string();
      if (!file->is_regular_file() || base_name(relative).starts_with('.')) continue;
      if (holds_models || is_named_like_library(relative)) files.insert(relative);
    }
  }
  return files;
}

// "<abi>/<library>" for lib/<abi>/, <module>/lib/<abi>/, jni/<abi>/ and Prefab's android.<abi>/.
std::string library_key(std::string_view entry) {
  const auto parts = split(entry, '/');
  if (parts.size() < 2 || is_bundle_metadata(entry) || !is_named_like_library(entry)) return {};
  constexpr std::string_view prefab_prefix = "android.";
  std::string_view abi = parts[parts.size() - 2];
  if (abi.starts_with(prefab_prefix)) abi.remove_prefix(prefab_prefix.size());
  return fmt::format("{}/{}", abi, parts.back());
}

// A converted model takes the place and name of the original, since that is the name that the app opens.
std::string converted_key(const ZipArchive& archive, const std::string& entry) {
  const std::string converted = converted_name(entry).value_or("");
  if (converted.empty()) return {};
  const bool is_own_entry = std::ranges::count(archive.entries, converted, &ZipEntry::name) != 0;
  return is_own_entry ? "" : std::string(models_folder) + converted;
}

}  // namespace

std::map<std::string, fs::path> match_replacements(const ZipArchive& archive, const fs::path& folder,
                                                   std::vector<std::string>& warnings) {
  const std::set<std::string> files = replacement_files(folder);
  if (files.empty())
    throw Error("{}: it holds no <abi>/<library>.so and no models/<entry path>", folder.string());

  std::map<std::string, fs::path> matches;
  std::set<std::string> unused = files;
  std::set<std::string_view> replaced_names;
  for (const ZipEntry& entry : archive.entries) {
    for (const std::string& key : {library_key(entry.name), std::string(models_folder) + entry.name,
                                   converted_key(archive, entry.name)}) {
      if (!files.contains(key) || !matches.emplace(entry.name, folder / key).second) continue;
      unused.erase(key);
      replaced_names.insert(base_name(entry.name));
    }
  }
  if (matches.empty()) {
    throw Error("{}: the package has no entry for {}", folder.string(),
                join_some({unused.begin(), unused.end()}, 4));
  }
  for (const std::string& file : unused)
    warnings.push_back(file + " was left out: the package has no such entry");
  for (const ZipEntry& entry : archive.entries) {
    const std::string key = library_key(entry.name);
    if (!key.empty() && !matches.contains(entry.name) && replaced_names.contains(base_name(key))) {
      warnings.push_back(fmt::format("{} stays as it was: there is no {} to replace it", entry.name, key));
    }
  }
  return matches;
}

}  // namespace tare
