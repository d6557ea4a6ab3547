#include "analyzer/elf/image.h"

#include <algorithm>

namespace tare {

const Segment* Image::segment_at(uint64_t address) const {
  for (const Segment& segment : segments) {
    if (address - segment.address < segment.memory_size) return &segment;
  }
  return nullptr;
}

Bytes Image::bytes_at(uint64_t address) const {
  const Segment* segment = segment_at(address);
  if (segment == nullptr || address - segment->address >= segment->file_size) return {};
  return file.bytes.subspan(segment->offset, segment->file_size).subspan(address - segment->address);
}

std::optional<uint64_t> Image::offset_of(uint64_t address) const {
  const Bytes bytes = bytes_at(address);
  if (bytes.empty()) return std::nullopt;
  return bytes.data() - file.bytes.data();
}

const Relocation* Image::relocation_at(uint64_t address) const {
  const auto found = std::ranges::lower_bound(relocations, address, {}, &Relocation::address);
  return found != relocations.end() && found->address == address ? &*found : nullptr;
}

std::span<const Relocation> Image::relocations_in(AddressRange range) const {
  const auto first = std::ranges::lower_bound(relocations, range.start, {}, &Relocation::address);
  return {first, std::ranges::lower_bound(first, relocations.end(), range.end, {}, &Relocation::address)};
}

const Symbol* Image::find_export(std::string_view name) const {
  const auto found = std::ranges::find_if(
      dynamic_symbols, [&](const Symbol& symbol) { return symbol.exported && symbol.name == name; });
  return found == dynamic_symbols.end() ? nullptr : &*found;
}

}  // namespace tare
