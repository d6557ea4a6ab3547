#include "analyzer/elf/call_sites.h"

#include "analyzer/support/error.h"

namespace tare {

std::optional<std::vector<CallSite>> read_call_sites(const Image& image, const UnwindRecord& function) try {
  constexpr uint8_t omitted = 0xff, uleb128 = 1, four_bytes = 3;
  std::vector<CallSite> sites;
  if (function.exception_table == 0) return sites;
  Reader header(image.bytes_at(function.exception_table));
  if (header.read<uint8_t>() != omitted) return std::nullopt;  // the pads count from another place
  if (header.read<uint8_t>() != omitted) header.read_uleb128();
  const auto encoding = header.read<uint8_t>();
  if (encoding != uleb128 && encoding != four_bytes) return std::nullopt;
  Reader rows(header.read_bytes(header.read_uleb128()));
  const auto number = [&] { return encoding == uleb128 ? rows.read_uleb128() : rows.read<uint32_t>(); };
  while (!rows.at_end()) {
    const uint64_t start = function.address + number();
    const uint64_t end = start + number();
    if (const uint64_t pad = number(); pad != 0) sites.push_back({{start, end}, function.address + pad});
    rows.read_uleb128();  // its action
  }
  return sites;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace tare
