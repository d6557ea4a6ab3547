#pragma once

#include <string_view>
#include <vector>

#include "analyzer/program/cut.h"
#include "analyzer/program/program.h"

namespace tare {

struct ProviderNames {
  std::string_view brief;    // "XNNPACK"
  std::string_view full;     // "XnnpackExecutionProvider"
  std::string_view factory;  // its class
};

// The cuts after which SessionOptionsAppendExecutionProvider refuses the provider. None if they are not
// found.
std::vector<Cut> refuse_provider(const Program& program, const ProviderNames& names);

// Those after which GetAvailableProviders leaves it out, so that an app which looks first falls back.
std::vector<Cut> unlist_provider(const Program& program, std::string_view full_name);

}  // namespace tare
