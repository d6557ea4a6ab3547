// Which Android versions load which relocation tables, and how small a linker would pack them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/elf/image.h"

namespace tare {

constexpr int first_packed_sdk = 23;
constexpr int first_relr_sdk = 28;
constexpr int first_standard_relr_sdk = 30;

// The linker flag for the smallest tables that this API level loads.
std::string packing_flag(int min_sdk);

struct TableFormat {
  std::string_view name;
  int first_sdk = 0;
};

// The newest packed format that the library uses, if any.
std::optional<TableFormat> newest_packed_format(const Image& image);

struct Repacking {
  Bytes table;  // as it is
  uint64_t count = 0;
  std::vector<uint8_t> packed;
  std::vector<uint8_t> moved_addends;  // RELR keeps them in the slots, which held zeros
};

// What lld would make of the library's plain table under packing_flag(); nothing if it would leave it.
std::optional<Repacking> repack_relocations(const Image& image, int min_sdk);

}  // namespace tare
