// The ML libraries that tare can name, and whose ops it does not map.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace tare {

struct Image;

// A row of other_runtimes.tsv.
struct OtherRuntime {
  std::string_view name;
  bool is_add_on = false;
  std::vector<std::string_view> exports;
  std::vector<std::string_view> texts;
  std::vector<std::string_view> part_names;
  std::vector<std::string_view> model_endings;
  std::vector<std::string_view> formats;  // as ModelFormat::name
};

std::span<const OtherRuntime> all_other_runtimes();

// In a library that holds a mapped runtime, an add-on is only a part of that.
std::vector<const OtherRuntime*> find_other_runtimes(std::string_view path, const Image& image,
                                                     bool has_mapped_runtime);

}  // namespace tare
