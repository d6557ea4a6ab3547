// What Android itself offers to an app's libraries.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace tare {

struct SystemLibrary {
  int first_sdk = 1;
  std::vector<std::string_view> symbol_starts;  // none for the C library's parts, whose symbols are listed

  bool may_export(std::string_view symbol) const;
};

// Null unless every app may load it.
const SystemLibrary* find_system_library(std::string_view name);

struct SystemSymbol {
  int first_sdk = 1;  // 21 stands for earlier ones too
  std::string_view library;
};

// Of the C library's parts.
std::optional<SystemSymbol> find_system_symbol(std::string_view name);

// A driver that some makers' devices offer to apps.
bool is_vendor_library(std::string_view name);

}  // namespace tare
