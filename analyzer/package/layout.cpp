#include "analyzer/package/layout.h"

#include <algorithm>

#include "analyzer/ml/model_names.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool has_extension(std::string_view path, std::initializer_list<std::string_view> extensions) {
  const std::string name = lower_case(base_name(path));
  return std::ranges::any_of(extensions, [&](std::string_view ending) { return name.ends_with(ending); });
}

bool is_in_asset_folder(std::string_view path) {
  const std::vector<std::string_view> parts = split(path, '/');
  return std::any_of(parts.begin(), parts.end() - 1, [](std::string_view folder) {
    return folder == "assets" || folder == "res" || folder == "ml" || folder == "models";
  });
}

std::string_view first_folder(std::string_view name) {
  const size_t slash = name.find('/');
  return slash == std::string_view::npos ? "" : name.substr(0, slash);
}

std::string_view below_first_folder(std::string_view name) {
  return name.substr(name.find('/') + 1);
}

bool is_signature(std::string_view name) {
  return name == "stamp-cert-sha256" || name == "META-INF/MANIFEST.MF" ||
         (first_folder(name) == "META-INF" && has_extension(name, {".sf", ".rsa", ".dsa", ".ec"}));
}

Category category_in_apk(std::string_view name) {
  const std::string_view folder = first_folder(name);
  if (is_manifest(name)) return Category::manifest;
  if (folder.empty() && is_named_like_dex(name)) return Category::code;
  if (folder == "lib") return Category::native;
  if (folder == "assets") return Category::assets;
  // Resource obfuscators shorten the folder's name.
  if (folder == "res" || folder == "r" || folder == "R" || name == "resources.arsc")
    return Category::resources;
  return is_signature(name) ? Category::signature : Category::other;
}

Category category_in_bundle(std::string_view name) {
  if (first_folder(name).empty() || is_bundle_metadata(name)) return Category::metadata;
  if (first_folder(name) == "META-INF") return Category::signature;
  const std::string_view rest = below_first_folder(name);
  if (is_manifest(name)) return Category::manifest;
  if (rest == "resources.pb") return Category::resources;
  if (first_folder(rest).empty()) return Category::metadata;
  return first_folder(rest) == "dex" ? Category::code : category_in_apk(rest);
}

Category category_in_aar(std::string_view name) {
  const std::string_view folder = first_folder(name);
  if (name == "classes.jar" || folder == "libs") return Category::code;
  if (folder == "jni") return Category::native;
  return folder == "res" || folder == "assets" || is_manifest(name) ? category_in_apk(name)
                                                                    : Category::metadata;
}

}  // namespace

InputKind package_kind(const ZipArchive& archive) {
  const auto has = [&](std::string_view name) {
    return std::ranges::find(archive.entries, name, &ZipEntry::name) != archive.entries.end();
  };
  const auto has_any = [&](auto test) { return std::ranges::any_of(archive.entries, test, &ZipEntry::name); };
  if (has("BundleConfig.pb") || has("base/manifest/AndroidManifest.xml")) return InputKind::aab;
  if (has("AndroidManifest.xml")) {
    const bool has_jni = has_any([](const std::string& name) { return name.starts_with("jni/"); });
    const bool is_app = has("classes.dex") || has("resources.arsc");
    return !is_app && (has_jni || has("classes.jar") || has("R.txt")) ? InputKind::aar : InputKind::apk;
  }
  const auto is_apk = [](const std::string& name) { return name.ends_with(".apk"); };
  if (has_any(is_apk)) {
    if (has("manifest.json")) return InputKind::xapk;
    const auto is_other = [&](const std::string& name) { return !is_apk(name) && !name.ends_with('/'); };
    if (has("toc.pb") || !has_any(is_other)) return InputKind::apks;
  }
  const bool has_classes = has_any([](const std::string& name) { return name.ends_with(".class"); });
  return has_classes || has("META-INF/MANIFEST.MF") ? InputKind::jar : InputKind::zip;
}

Category category_in(InputKind kind, std::string_view name) {
  if (kind == InputKind::apk) return category_in_apk(name);
  if (kind == InputKind::aab) return category_in_bundle(name);
  return kind == InputKind::aar ? category_in_aar(name) : Category::unplaced;
}

std::string abi_in(InputKind kind, std::string_view name) {
  if (category_in(kind, name) != Category::native) return {};
  const std::string_view folder =
      first_folder(below_first_folder(kind == InputKind::aab ? below_first_folder(name) : name));
  return is_android_abi(folder) ? std::string(folder) : "";
}

bool is_android_abi(std::string_view name) {
  return std::ranges::count(abi_folders, name) != 0;
}

bool is_manifest(std::string_view name) {
  return name == "AndroidManifest.xml" || below_first_folder(name) == "manifest/AndroidManifest.xml";
}

bool is_main_manifest(std::string_view name) {
  return name == "AndroidManifest.xml" || name == "base/manifest/AndroidManifest.xml";
}

bool is_bundle_metadata(std::string_view name) {
  return name.starts_with("BUNDLE-METADATA/");
}

bool is_named_like_dex(std::string_view name) {
  return base_name(name).starts_with("classes") && name.ends_with(".dex");
}

bool is_named_like_library(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.substr(0, name.find_last_not_of("0123456789.") + 1).ends_with(".so");
}

bool is_named_like_archive(std::string_view path) {
  return has_extension(path, {".apk", ".aab", ".aar", ".jar", ".zip", ".apks", ".xapk"});
}

std::optional<Model> suspected_model(const std::string& path, uint64_t bytes) {
  const ModelName name = parse_model_name(path);
  const bool is_plainly_other =
      has_extension(path, {".png", ".jpg", ".jpeg", ".webp", ".gif", ".svg", ".ttf", ".otf", ".txt", ".json",
                           ".xml", ".html", ".css", ".js", ".mp3", ".mp4", ".ogg", ".wav"});
  const bool may_hold_assets = is_named_like_archive(path) && !has_extension(path, {".jar"});
  if (name.format == nullptr && !may_hold_assets && (is_plainly_other || !is_in_asset_folder(path)))
    return std::nullopt;
  return unreadable_model({path}, name.format, bytes);
}

}  // namespace tare
