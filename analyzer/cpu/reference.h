// What a linker's relocation would have said, recovered from a library that no longer has one.
#pragma once

#include <cstdint>

namespace tare {

// How the bits at a reference's site spell its target.
enum class Encoding : uint8_t {
  // arm64. The site is the instruction.
  call26,       // bl
  jump26,       // b
  jump19,       // b.eq and the like, cbz, cbnz
  jump14,       // tbz, tbnz
  address21,    // adr
  literal19,    // ldr, from a distance
  page21,       // adrp. The target has the low bits of a partner
  any_in_page,  // adrp with no partner in sight. The target is the page, and any byte of it may be meant
  low12,        // an adrp's partner: an add, a load or a store

  // x86. The site is the field within the instruction.
  call32,
  jump32,
  jump8,
  relative32,      // from the next instruction
  got_relative32,  // from the global offset table

  // 32-bit ARM and Thumb, whose many forms are not told apart. The site is the instruction.
  arm_call,
  arm_jump,
  arm_distance,  // where the program counter is added

  // Data.
  pointer,      // which the loader fills in
  table_entry,  // 32 bits, from a fixed place in its table or from the global offset table
  distance32,   // from the site
  distance31,   // the same, in ARM's unwind tables

  // No bits say so: code runs on into the next function, or counts its way from one object into another.
  implied,
};

enum class Certainty : uint8_t {
  sure,
  possible,  // it may be a misreading, which is safe to follow but not to patch
};

// A large library has tens of millions, so each is two words.
struct Reference {
  Reference(uint64_t from, uint64_t to, Encoding how, Certainty how_sure = Certainty::sure)
      : site(from), encoding(how), certainty(how_sure), target(to) {}

  static Reference possible(uint64_t from, uint64_t to, Encoding how) {
    return {from, to, how, Certainty::possible};
  }

  uint64_t site : 48;
  Encoding encoding : 8;
  Certainty certainty : 8;
  uint64_t target;

  bool is_call() const {
    return encoding == Encoding::call26 || encoding == Encoding::call32 || encoding == Encoding::arm_call;
  }
  bool is_jump() const {
    return encoding == Encoding::jump26 || encoding == Encoding::jump19 || encoding == Encoding::jump14 ||
           encoding == Encoding::jump32 || encoding == Encoding::jump8 || encoding == Encoding::arm_jump;
  }
  // How many bytes from the target on may be meant.
  uint64_t reach() const { return encoding == Encoding::any_in_page ? 4096 : 1; }

  bool operator==(const Reference&) const = default;
};

}  // namespace tare
