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

// The pointers to the types that an exception table names. They count backwards from `end`.
struct CaughtTypes {
  uint8_t encoding = 0;
  uint64_t end = 0;  // from the table's start
  uint64_t count = 0;
};

// Nothing unless all that the table's rows lead to lies within `table`, and has a usual encoding.
std::optional<CaughtTypes> read_caught_types(Bytes table);

}  // namespace tare
