// The three ways in which a file spells its relocations, read and written.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analyzer/elf/image.h"

namespace tare {

struct RelocationEntry {
  uint64_t address = 0;
  uint64_t info = 0;               // the type, and the symbol above it
  std::optional<uint64_t> addend;  // with none, the slot itself holds it
};

// The `info` of a pointer to a fixed place in the library, which nearly all are.
uint32_t relative_info(Cpu cpu);

// Throws Error if the table is damaged.
std::vector<RelocationEntry> read_entries(const Image& image, const RelocationTable& table);

// A table of these entries, grouped as lld does. A bitmap takes only relative ones, and drops their addends.
std::vector<uint8_t> write_entries(const Image& image, Packing packing, std::vector<RelocationEntry> entries);

}  // namespace tare
