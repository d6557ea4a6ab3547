#pragma once

#include <cstdint>
#include <optional>

namespace tare {

// What the interpreter knows of a register or of memory, bit by bit: compilers copy half-initialised structs
// whole, and set single bits in bytes that are otherwise garbage.
struct Value {
  uint64_t bits = 0;  // zero wherever unknown
  uint64_t known = 0;

  static Value of(uint64_t number) { return {number, ~uint64_t{0}}; }

  bool is_known() const { return known == ~uint64_t{0}; }
  std::optional<uint64_t> number() const { return is_known() ? std::optional(bits) : std::nullopt; }

  // The low `width` bytes, with known zeros above.
  Value narrowed(unsigned width) const {
    const uint64_t mask = (width >= 8 ? 0 : uint64_t{1} << (8 * width)) - 1;
    return {bits & mask, known | ~mask};
  }

  // `width` is under 8.
  Value with_low_bytes(unsigned width, Value low) const {
    const uint64_t mask = (uint64_t{1} << (8 * width)) - 1;
    return {(bits & ~mask) | (low.bits & mask), (known & ~mask) | (low.known & mask)};
  }
};

inline Value sum(Value a, Value b, unsigned width) {
  const bool is_known = Value{0, a.known & b.known}.narrowed(width).is_known();
  return (is_known ? Value::of(a.bits + b.bits) : Value{}).narrowed(width);
}

}  // namespace tare
