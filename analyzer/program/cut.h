// The ways to take a reference out of a program. mark() says what then dies, and relinking edits the file.
#pragma once

#include <cstdint>
#include <variant>

#include <string>
#include "analyzer/elf/image.h"
#include "analyzer/program/edge.h"

namespace tare {

// The call becomes a no-op, or a return if it is a tail call.
struct SkipCall {
  uint64_t site;  // of the instruction, with the Thumb bit
  auto operator<=>(const SkipCall&) const = default;
};

// The loader fills a pointer with another address.
struct RedirectSlot {
  uint64_t slot;
  uint64_t target;
  auto operator<=>(const RedirectSlot&) const = default;
};

// A function still works out an address, but once its calls are skipped it passes that to nobody.
struct IgnoreAddress {
  uint64_t function;
  uint64_t address;
  auto operator<=>(const IgnoreAddress&) const = default;
};

// New instructions in place of old ones. Whatever they refer to outside their own function needs a Keep.
struct Overwrite {
  uint64_t address;
  std::string code;
  auto operator<=>(const Overwrite&) const = default;
};

// An entry of a jump table becomes a copy of another.
struct RedirectCase {
  uint64_t entry;
  uint64_t other_entry;
  uint8_t size;
  auto operator<=>(const RedirectCase&) const = default;
};

// Code that the cuts beside this one make unreachable, within a function that may stay.
struct DropCode {
  AddressRange range;
  auto operator<=>(const DropCode&) const = default;
};

struct DropInitialiser {
  uint64_t slot;  // in .init_array or .fini_array
  auto operator<=>(const DropInitialiser&) const = default;
};

struct DropExport {
  uint32_t symbol;  // an index into Image::dynamic_symbols
  auto operator<=>(const DropExport&) const = default;
};

// What nothing refers to goes, and so do the PLT's stubs that no live code calls. Without this they stay,
// in case a reference was missed.
struct DropOrphans {
  auto operator<=>(const DropOrphans&) const = default;
};

// The opposite of a cut: what is at this address stays, whatever else goes.
struct Keep {
  uint64_t address;
  auto operator<=>(const Keep&) const = default;
};

// These two say what a rebuild would lack. No edit of the file brings them about, so Goal::rewrite ignores
// them.
struct OmitEdge {
  Edge edge;
  auto operator<=>(const OmitEdge&) const = default;
};
struct OmitAtom {
  uint32_t atom;  // nothing refers to it any more
  auto operator<=>(const OmitAtom&) const = default;
};

using Cut = std::variant<SkipCall, RedirectSlot, IgnoreAddress, Overwrite, RedirectCase, DropCode,
                         DropInitialiser, DropExport, DropOrphans, Keep, OmitEdge, OmitAtom>;

}  // namespace tare
