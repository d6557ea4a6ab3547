// Small questions about a library, for recognising a runtime in it whatever the file is called.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ml/instance.h"
#include "analyzer/program/program.h"

namespace tare {

// Whether the library's constants hold any of these.
bool has_text(const Image& image, std::initializer_list<std::string_view> texts);

// The addresses at which they hold this.
std::vector<uint64_t> find_text(const Image& image, std::string_view text);

bool has_export_starting(const Image& image, std::initializer_list<std::string_view> prefixes);

// Whether it offers an API besides the runtime's own, and so is more than the runtime.
bool has_foreign_export(const Image& image, bool (*is_own)(std::string_view name));

// "2.14.0", "2.21.0-dev0+selfbuilt".
bool is_version(std::string_view text);

// The version string that the fewest references lead to from `atoms`, within a few.
std::optional<std::string> version_near(const Program& program, std::vector<uint32_t> atoms);

// The functions that refer to a string holding this.
std::vector<uint32_t> users_of_text(const Program& program, std::string_view text);

// The atoms of the exports whose names end in one of these.
std::vector<uint32_t> exports_ending(const Program& program,
                                     std::initializer_list<std::string_view> suffixes);

}  // namespace tare
