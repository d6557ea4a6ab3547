// The kinds of inputs, files, apps and modules, with the names that reports give them.
#pragma once

#include <cstddef>
#include <string_view>

namespace tare {

// What an INPUT is, or any other file.
enum class InputKind {
  other,
  apk,
  aab,
  apks,
  xapk,
  aar,
  jar,
  zip,
  directory,
  library,
  model,
  dex,
  static_archive,
  metadata,
  report
};

constexpr std::string_view name_of(InputKind value) {
  constexpr std::string_view names[] = {
      "other",     "apk",     "aab",   "apks", "xapk",           "aar",      "jar",   "zip",
      "directory", "library", "model", "dex",  "static archive", "metadata", "report"};
  return names[static_cast<size_t>(value)];
}

// `other` for any other name.
constexpr InputKind input_kind_named(std::string_view name) {
  auto kind = InputKind::report;
  while (kind != InputKind::other && name_of(kind) != name)
    kind = static_cast<InputKind>(static_cast<int>(kind) - 1);
  return kind;
}

// What a file is for, by its place in its package. No device receives `metadata`.
enum class Category { unplaced, code, native, resources, assets, manifest, signature, other, metadata };

constexpr std::string_view name_of(Category value) {
  constexpr std::string_view names[] = {"",         "code",      "native", "resources", "assets",
                                        "manifest", "signature", "other",  "metadata"};
  return names[static_cast<size_t>(value)];
}

// `files` are libraries and other files that are in no Android package.
enum class AppKind { apk, aab, splits, aar, files };

constexpr std::string_view name_of(AppKind value) {
  constexpr std::string_view names[] = {"apk", "aab", "splits", "aar", "files"};
  return names[static_cast<size_t>(value)];
}

enum class ModuleKind { base, feature, asset_pack, config, obb, files };

constexpr std::string_view name_of(ModuleKind value) {
  constexpr std::string_view names[] = {"base", "feature", "asset-pack", "config", "obb", "files"};
  return names[static_cast<size_t>(value)];
}

// An `alternative` is an APK that older devices get in place of the splits.
enum class Delivery { install_time, conditional, fast_follow, on_demand, alternative };

constexpr std::string_view name_of(Delivery value) {
  constexpr std::string_view names[] = {"install-time", "conditional", "fast-follow", "on-demand",
                                        "alternative"};
  return names[static_cast<size_t>(value)];
}

}  // namespace tare
