#include "advisor/loading/android_system.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {

bool SystemLibrary::may_export(std::string_view symbol) const {
  return std::ranges::any_of(symbol_starts,
                             [&](std::string_view start) { return symbol.starts_with(start); });
}

const SystemLibrary* find_system_library(std::string_view name) {
  static const auto libraries = [] {
    std::map<std::string_view, SystemLibrary> all;
    for (const auto& row : upstream_rows("android_libraries.tsv"))
      all[row[0]] = {whole_number<int>(row[1]).value_or(1),
                     row[2] == "-" ? std::vector<std::string_view>() : split(row[2], ' ')};
    return all;
  }();
  const auto found = libraries.find(name);
  return found == libraries.end() ? nullptr : &found->second;
}

std::optional<SystemSymbol> find_system_symbol(std::string_view name) {
  static const auto levels = [] {
    std::unordered_map<std::string_view, std::optional<SystemSymbol>> all;
    for (const auto& row : upstream_rows("bionic_symbols.tsv")) {
      for (const std::string_view symbol : split(row[2], ' '))
        all[symbol] = SystemSymbol{whole_number<int>(row[0]).value_or(1), row[1]};
    }
    return all;
  }();
  const auto found = levels.find(name);
  return found == levels.end() ? std::nullopt : found->second;
}

bool is_vendor_library(std::string_view name) {
  constexpr std::string_view marks[] = {"OpenCL",  "GLES_mali", "PVROCL",  "dsprpc", "neuron",
                                        "apuware", "hiai",      "edgetpu", ".mtk.",  "fastcvopt"};
  return std::ranges::any_of(
      marks, [&](std::string_view mark) { return name.find(mark) != std::string_view::npos; });
}

}  // namespace tare
