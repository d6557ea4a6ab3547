#include "analyzer/elf/call_sites.h"

#include <algorithm>

#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr uint8_t absent_field = 0xff, uleb128_rows = 1, four_byte_rows = 3;

// Gives where the rows end. `visit` gets the start, length, landing pad and action of each.
template <typename Visit>
uint64_t read_exception_table(Bytes table, CaughtTypes& types, Visit visit) {
  Reader header(table);
  if (header.read<uint8_t>() != absent_field) throw Error("its landing pads count from another place");
  types.encoding = header.read<uint8_t>();
  if (types.encoding != absent_field) {
    const uint64_t distance = header.read_uleb128();
    types.end = header.position() + distance;
  }
  const auto encoding = header.read<uint8_t>();
  if (encoding != uleb128_rows && encoding != four_byte_rows)
    throw Error("its rows have an unusual encoding");
  Reader rows(header.read_bytes(header.read_uleb128()));
  const auto number = [&] { return encoding == uleb128_rows ? rows.read_uleb128() : rows.read<uint32_t>(); };
  while (!rows.at_end()) {
    const uint64_t start = number(), length = number(), pad = number();
    visit(start, length, pad, rows.read_uleb128());
  }
  return header.position();
}

// An action is a filter and the distance to the next. A negative filter stands for a list of types, which
// follows the pointers.
uint64_t last_type_of(Bytes table, uint64_t action, uint64_t types_end) {
  uint64_t last = 0;
  for (size_t steps = 0; steps < table.size(); ++steps) {
    Reader reader(table, action);
    const int64_t filter = reader.read_sleb128();
    if (filter > 0) last = std::max<uint64_t>(last, filter);
    Reader list(table, types_end + ~static_cast<uint64_t>(filter));
    for (uint64_t type = 0; filter < 0 && (type = list.read_uleb128()) != 0;) last = std::max(last, type);
    action = reader.position();
    const int64_t distance = reader.read_sleb128();
    if (distance == 0) return last;
    action += distance;
  }
  throw Error("its actions go round in a circle");
}

}  // namespace

std::optional<std::vector<CallSite>> read_call_sites(const Image& image, const UnwindRecord& function) try {
  std::vector<CallSite> sites;
  if (function.exception_table == 0) return sites;
  CaughtTypes types;
  read_exception_table(image.bytes_at(function.exception_table), types,
                       [&](uint64_t start, uint64_t length, uint64_t pad, uint64_t /*action*/) {
                         start += function.address;
                         if (pad != 0) sites.push_back({{start, start + length}, function.address + pad});
                       });
  return sites;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<CaughtTypes> read_caught_types(Bytes table) try {
  CaughtTypes types;
  std::vector<uint64_t> actions;
  const uint64_t first_action =
      read_exception_table(table, types, [&](uint64_t, uint64_t, uint64_t, uint64_t action) {
        if (action != 0) actions.push_back(action - 1);
      });
  for (const uint64_t action : actions)
    types.count = std::max(types.count, last_type_of(table, first_action + action, types.end));
  return types.end <= table.size() && types.count <= types.end / 4 ? std::optional(types) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace tare
