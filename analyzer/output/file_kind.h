#pragma once

#include <string>
#include <string_view>

#include "analyzer/support/bytes.h"

namespace tare {

constexpr std::string_view html_kind = "an HTML page";

// What a file is, as finely as tells one of tare's outputs from a file that it must not replace: "an APK",
// "a native library". The name counts only where the content says nothing.
std::string file_kind(std::string_view name, Bytes content);

}  // namespace tare
