#pragma once

#include <string>

#include "reports/format/document.h"
#include "slimmer/build/build.h"

namespace tare {

std::string_view name_of(Outcome outcome);

// What `tare recipe` wrote into `directory`, and the next command.
Document recipe_document(const Recipe& recipe, const std::string& directory);

// Each library's expected and measured size, and its checks.
Document build_document(const BuildResult& result, const std::string& output);
std::string build_json(const BuildResult& result);

}  // namespace tare
