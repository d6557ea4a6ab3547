#pragma once

#include <optional>
#include <vector>

#include "analyzer/elf/image.h"

namespace tare {

// A row of a function's exception table: an exception from these instructions goes to the landing pad.
struct CallSite {
  AddressRange range;
  uint64_t landing_pad;
};

// Those that have a landing pad. Nothing if the table is damaged or has an unusual encoding.
std::optional<std::vector<CallSite>> read_call_sites(const Image& image, const UnwindRecord& function);

}  // namespace tare
