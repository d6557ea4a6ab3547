#include "analyzer/program/components/origins.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "analyzer/support/text.h"

namespace tare {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return is_digit(letter) || letter == '_' || letter == '-' ||
           ((letter | 32) >= 'a' && (letter | 32) <= 'z');
  });
}

bool is_commonplace(std::string_view word) {
  return is_one_of(
      word, {"src",     "source",  "sources", "csrc",  "cpp",   "jni",  "main",     "lib",    "libs",
             "core",    "common",  "util",    "utils", "base",  "impl", "internal", "detail", "details",
             "include", "android", "native",  "app",   "build", "gen",  "out",      "alloc",  "std"});
}

// "serde" for "serde-1.0.200", and "dawn" for CMake's "dawn-src".
std::string_view without_suffix(std::string_view folder) {
  for (size_t dash = folder.find('-'); dash != std::string_view::npos; dash = folder.find('-', dash + 1)) {
    const std::string_view rest = folder.substr(dash + 1);
    if (rest.empty() || is_digit(rest[0]) || is_one_of(rest, {"src", "build"})) return folder.substr(0, dash);
  }
  return folder;
}

}  // namespace

bool starts_name(std::string_view text) {
  const std::string_view marks = text.substr(0, text.substr(0, 4).find_first_of("123456789"));
  return marks.size() < text.size() && is_one_of(marks, {"N", "NSt", "St", "Z", "ZN", "ZNK"}) &&
         text.find(' ') == std::string_view::npos;
}

std::string qualified_name(std::string_view mangled) {
  // Tables, guards, thunks and local names put their own marks first.
  if (mangled.starts_with("Th") || mangled.starts_with("Tv"))
    mangled.remove_prefix(std::min(mangled.find('N'), mangled.size()));
  if (mangled.size() >= 2 && is_one_of(mangled.substr(0, 2), {"TV", "TI", "TS", "TT", "TC", "GV"}))
    mangled.remove_prefix(2);
  mangled.remove_prefix(std::min(mangled.find_first_not_of("ZNKRL"), mangled.size()));

  std::string name;
  if (mangled.starts_with("St")) {
    name = "std";
    mangled.remove_prefix(2);
  }
  for (size_t length = 0;;) {
    const auto [after, error] = std::from_chars(mangled.data(), mangled.data() + mangled.size(), length);
    mangled.remove_prefix(after - mangled.data());
    if (error != std::errc() || length > mangled.size()) return name;
    const std::string_view part = mangled.substr(0, length);
    mangled.remove_prefix(length);
    if (mangled.starts_with('L')) mangled.remove_prefix(1);  // a static function
    if (part.starts_with("_GLOBAL__N") || is_one_of(part, {"__1", "__u", "__ndk1", "__cxx11"})) continue;
    if (!name.empty()) name += "::";
    name += part;
  }
}

std::string_view first_foreign_argument(std::string_view mangled) {
  for (size_t at = mangled.find('N', 2); at != std::string_view::npos; at = mangled.find('N', at + 1)) {
    if (at + 1 < mangled.size() && is_digit(mangled[at + 1])) return mangled.substr(at);
  }
  return {};
}

bool is_project_namespace(std::string_view name) {
  return name.size() > 1 && name[0] >= 'a' && name[0] <= 'z' && is_identifier(name) && !is_commonplace(name);
}

bool is_source_path(std::string_view text) {
  const size_t dot = text.rfind('.');
  return dot != std::string_view::npos && is_one_of(text.substr(dot + 1), {"c", "cc", "cpp", "cxx", "rs"}) &&
         text.find('/') != std::string_view::npos && text.find_first_of(" %") == std::string_view::npos;
}

std::string_view project_of_path(std::string_view path) {
  std::vector<std::string_view> folders = split(path, '/');
  folders.pop_back();
  const auto usable = [&](size_t index) {
    const std::string_view name = without_suffix(folders[index]);
    return is_identifier(name) && !is_commonplace(name) ? name : std::string_view();
  };
  for (size_t i = folders.size(); i-- > 1;) {
    const bool is_dependency =
        is_one_of(folders[i - 1], {"third_party", "third-party", "3rdparty", "external", "_deps", "deps",
                                   "vendor", "buildtrees", "node_modules"}) ||
        folders[i - 1].find("crates.io") != std::string_view::npos;
    if (is_dependency && !usable(i).empty()) return usable(i);
  }
  // Otherwise the folder above the sources or, with no such folder, the file's own.
  const auto sources = std::ranges::find_if(
      folders, [](std::string_view folder) { return is_one_of(folder, {"src", "csrc", "lib", "jni"}); });
  for (size_t i = sources - folders.begin(); i-- > 0;) {
    if (!usable(i).empty()) return usable(i);
  }
  return {};
}

}  // namespace tare
