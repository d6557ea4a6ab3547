// The frames of a tombstone.
#include <algorithm>

#include "slimmer/retrace/retrace.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  const MovedLibrary library{{"liba.so"}, "0a1b", {"2c3d", AddressMap({{0x1000, 0x90000, 0x8000}})}};
  const Retraced result = retrace(as_text(input), {&library, 1});
  require(result.frames != 0 || result.text == as_text(input));
  require(std::ranges::count(result.text, '\n') == std::ranges::count(input, '\n'));
}
