// Takes cases out of a switch, by sending their values where the switch sends those that it does not know.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "analyzer/emulator/flow.h"
#include "analyzer/emulator/walk.h"
#include "analyzer/program/cut.h"

namespace tare {

struct SwitchQuery {
  // Of the 32-bit field that is switched on, in its struct. With none, the value may come from anywhere, and
  // only is_refusal tells the switch from other code.
  std::optional<uint64_t> field_offset = 0;
  uint32_t value_count = 0;  // the field is always below this, and the last such value has no case
  std::function<bool(uint32_t value)> is_wanted;
  // Whether a value that led to these calls was refused in the ordinary way. It is asked after each call. If
  // this is unset, a value is refused if it makes no call, and ends where the last value does.
  std::function<bool(uint32_t value, std::span<const Walk::Call> calls)> is_refusal;
  size_t fewest_cases = 1;  // a switch with fewer is not the one that is meant
};

struct DroppedCases {
  std::vector<Cut> cuts;
  std::set<uint32_t> values;  // those that are now refused
};

// For every switch of the function that fits the query.
DroppedCases drop_cases(const Program& program, const Flow& flow, const SwitchQuery& query);

}  // namespace tare
