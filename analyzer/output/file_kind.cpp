#include "analyzer/output/file_kind.h"

#include <utility>

#include "analyzer/package/file_type.h"
#include "analyzer/package/layout.h"
#include "analyzer/package/zip.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr std::pair<std::string_view, std::string_view> kinds_by_type[] = {
    {"html", html_kind},         {"htm", html_kind},         {"apk", "an APK"},
    {"aab", "an app bundle"},    {"aar", "an AAR"},          {"jar", "a JAR"},
    {"apks", "a set of APKs"},   {"xapk", "an XAPK"},        {"zip", "a ZIP archive"},
    {"elf", "a native library"}, {"so", "a native library"},
};

std::string type_by_content(Bytes content) {
  if (!starts_like_zip(content) && !ends_like_zip(content)) return file_type("", content);
  try {
    return std::string(name_of(package_kind(read_zip({nullptr, content}))));
  } catch (const Error&) {
    return file_type("", content);
  }
}

}  // namespace

std::string file_kind(std::string_view name, Bytes content) {
  std::string type = type_by_content(content);
  const size_t dot = name.rfind('.');
  if (type == "other" && dot != std::string_view::npos) type = lower_case(name.substr(dot + 1));
  for (const auto& [known, kind] : kinds_by_type) {
    if (type == known) return std::string(kind);
  }
  return type == "other" ? "a file of another kind" : fmt::format("a file of type {}", type);
}

}  // namespace tare
