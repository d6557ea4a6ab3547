#pragma once

#include <cstdint>
#include <optional>

namespace tare {

constexpr unsigned default_step_limit = 2'000'000;

// How much an input may ask of tare. Each is far above what an app needs, and has a flag.
struct Limits {
  std::optional<uint64_t> unpacked_bytes;  // the default grows with the input
  unsigned nesting = 8;
  unsigned entries = 1'000'000;         // in one archive
  unsigned steps = default_step_limit;  // in one run of the interpreter
};

}  // namespace tare
