// A target is one file that includes this and defines fuzz(). Bad input may end in an Error, and in nothing
// else: any other exception, a failed require() or a sanitizer's report is a fault.
#pragma once

#include <cstdlib>

#include "analyzer/support/bytes.h"
#include "analyzer/support/error.h"
#include "runtimes/all.h"

namespace tare {

void fuzz(Bytes input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

template <typename Read>
void allowing_errors(Read read) {
  try {
    read();
  } catch (const Error& error) {
    require(*error.what() != '\0');
  }
}

}  // namespace tare

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tare::use_runtimes(tare::all_runtimes());
  tare::allowing_errors([&] { tare::fuzz({data, size}); });
  return 0;
}
