// What moving code takes beyond Target. Only the 64-bit CPUs have it: 32-bit code keeps its distances in
// literals and counts from the GOT, and one that was missed would corrupt it silently.
#pragma once

#include <span>
#include <vector>

#include "analyzer/cpu/reference.h"
#include "analyzer/elf/image.h"

namespace tare {

struct Retargeter {
  unsigned instruction_alignment = 1;

  // Whether the instruction cannot reach far, so that code which it refers to has to keep its distance.
  bool (*is_short)(const Reference&, const Image&);
  // Whether it reads or writes what is at its target, and does not merely form the address or jump there.
  bool (*accesses_target)(const Reference&, const Image&);
  // Whether it takes its own address, to add a distance that is stored somewhere else.
  bool (*takes_own_address)(const Reference&) = [](const Reference&) { return false; };
  // Whether some of these bytes are plainly no instruction.
  bool (*has_data)(Bytes);
  // Whether this function may jump by a table of 32-bit distances from the table's own start.
  bool (*jumps_by_table)(Bytes);

  // Makes the instruction of `old` say what `moved` does. `code` holds it, and will be loaded at `address`.
  // False if the target is out of its reach.
  bool (*retarget)(std::span<uint8_t> code, uint64_t address, const Reference& old, const Reference& moved);
  // The instructions that some processor would get wrong if the code were loaded at `address`.
  std::vector<uint64_t> (*find_errata)(Bytes code, uint64_t address) = [](Bytes, uint64_t) {
    return std::vector<uint64_t>();
  };
};

extern const Retargeter arm64_retargeter, x86_64_retargeter;

// Null if this CPU's code cannot be moved.
inline const Retargeter* retargeter_of(Cpu cpu) {
  return cpu == Cpu::arm64 ? &arm64_retargeter : cpu == Cpu::x86_64 ? &x86_64_retargeter : nullptr;
}

}  // namespace tare
