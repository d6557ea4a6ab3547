#pragma once

#include <cstdint>
#include <optional>

#include "analyzer/support/error.h"

namespace tare {

constexpr unsigned default_step_limit = 2'000'000;
// Models are read by recursion, so no flag may raise their depth past what a thread's stack holds.
constexpr unsigned highest_model_depth = 1000;

// How much an input may ask of tare. Each is far above what an app needs, and has a flag.
struct Limits {
  std::optional<uint64_t> unpacked_bytes;  // the default grows with the input
  unsigned nesting = 8;
  unsigned entries = 1'000'000;         // in one archive
  unsigned steps = default_step_limit;  // in one run of the interpreter
  unsigned model_depth = 200;           // of subgraphs, or of JSON values
};

// The file may well be sound. The message names the flag that raises the limit.
class LimitError : public Error {
 public:
  using Error::Error;
};

// Each throws LimitError.
void check_nesting(unsigned depth, const Limits& limits);
void check_entry_count(uint64_t count, const Limits& limits);
void check_model_depth(uint64_t depth, const Limits& limits);
[[noreturn]] void refuse_to_unpack();

}  // namespace tare
