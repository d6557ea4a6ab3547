#include "analyzer/ml/other_runtimes.h"

#include <algorithm>

#include "analyzer/ml/clues.h"
#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {

std::span<const OtherRuntime> all_other_runtimes() {
  static const auto all = [] {
    std::vector<OtherRuntime> runtimes;
    for (const auto& row : upstream_rows("other_runtimes.tsv")) {
      const auto list = [&](size_t column) {
        return row[column] == "-" ? std::vector<std::string_view>() : split(row[column], '|');
      };
      runtimes.push_back({row[0], row[1] == "add-on", list(2), list(3), list(4), list(5), list(6)});
    }
    return runtimes;
  }();
  return all;
}

std::vector<const OtherRuntime*> find_other_runtimes(std::string_view path, const Image& image,
                                                     bool has_mapped_runtime) {
  const auto is_exported = [&](std::string_view start) { return has_export_starting(image, {start}); };
  const auto is_held = [&](std::string_view text) { return has_text(image, {text}); };
  const auto is_named = [&](std::string_view start) { return base_name(path).starts_with(start); };
  std::vector<const OtherRuntime*> found;
  for (const OtherRuntime& each : all_other_runtimes()) {
    if (each.is_add_on && has_mapped_runtime) continue;
    if (std::ranges::any_of(each.part_names, is_named) || std::ranges::any_of(each.exports, is_exported) ||
        std::ranges::any_of(each.texts, is_held))
      found.push_back(&each);
  }
  return found;
}

}  // namespace tare
