#include "advisor/budgets/pattern_slips.h"

#include <algorithm>

#include "advisor/budgets/path_pattern.h"
#include "analyzer/package/layout.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool matches_a_file(const std::string& text, const Snapshot& release) try {
  const PathPattern pattern(text);
  return std::ranges::any_of(release.files,
                             [&](const Snapshot::File& file) { return pattern.matches(file.path); });
} catch (const Error&) {
  return false;  // a guess at what was meant need not be a pattern at all
}

// What else the writer may have meant.
std::vector<std::string> rereadings(const std::string& pattern, const Snapshot& release) {
  std::vector<std::string> readings = {join(split(pattern, ' '), ","), join(split(pattern, '-'), "_"),
                                       join(split(pattern, '_'), "-")};
  const std::string_view last = base_name(pattern);
  if (last.starts_with('.') && is_plain_word(last.substr(1)))
    readings.push_back(fmt::format("{}*{}", pattern.substr(0, pattern.size() - last.size()), last));
  if (last.starts_with("lib") && last.size() > 3) readings.push_back(pattern + ".so");
  // In a bundle or a folder, no package's own folder is at the top.
  if (pattern.starts_with('/') && release.kind != InputKind::apk && release.kind != InputKind::aar &&
      !matches_a_file(pattern.substr(0, pattern.find('/', 1)), release))
    readings.push_back(pattern.substr(1));
  // Paths leave out the input's own name.
  const std::vector<std::string> names = names_in_path(pattern);
  const std::vector<std::string> input = names_in_path(release.path);
  const auto own_name = input.empty() ? names.end() : std::ranges::find(names, input.back());
  if (names.end() - own_name > 1)
    readings.push_back(join(std::ranges::subrange(own_name + 1, names.end()), "/"));
  return readings;
}

// An Android package has its libraries in one folder, which holds nothing but a folder for each ABI.
void refuse_impossible_folder(const std::string& pattern, const Snapshot& release) {
  const std::vector<std::string> names = names_in_path(pattern);
  if (!is_one_of(name_of(release.kind), {"apk", "aab", "apks", "xapk", "aar"}) || names.size() < 2 ||
      !is_one_of(names[0], {"lib", "jni", "jnilibs"}))
    return;
  const std::string_view folder = release.kind == InputKind::aar ? "jni" : "lib";
  const std::string moved =
      fmt::format("{}/{}", folder, join(std::ranges::subrange(names.begin() + 1, names.end()), "/"));
  if (matches_a_file(moved, release)) throw Error("{} matches nothing; did you mean {}?", pattern, moved);
  const PathPattern abi("/" + names[1]);
  if (names[1].starts_with("**") ||
      std::ranges::any_of(abi_folders, [&](std::string_view each) { return abi.matches(each); }))
    return;
  throw Error("{} can match nothing: {}/ holds only the folders {}; {}/** looks in each", pattern, folder,
              join(abi_folders, ", "), folder);
}

}  // namespace

void refuse_pattern_slips(const std::string& pattern, const Snapshot& release) {
  for (const std::string& alternative : alternatives_of(pattern)) {
    if (matches_a_file(alternative, release)) continue;
    for (const std::string& reading : rereadings(alternative, release)) {
      if (reading != alternative && !names_in_path(reading).empty() && matches_a_file(reading, release))
        throw Error("{} matches nothing; did you mean {}?", alternative, reading);
    }
    refuse_impossible_folder(alternative, release);
  }
}

std::optional<std::string> deeper_pattern(const std::string& pattern, const Snapshot& release) {
  for (const std::string& alternative : alternatives_of(pattern)) {
    const std::string_view last = base_name(alternative);
    if (last == alternative || last.find('*') == std::string_view::npos) continue;
    std::string deeper =
        fmt::format("{}**/{}", alternative.substr(0, alternative.size() - last.size()), last);
    if (!matches_a_file(alternative, release) && matches_a_file(deeper, release)) return deeper;
  }
  return std::nullopt;
}

}  // namespace tare
